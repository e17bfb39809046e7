#pragma once

#include <string>
#include <string_view>

namespace partscope {

/// Stops libtiff from printing messages, which name no file, to standard error. Process-wide.
void silenceTiffLog();
/// The reason why Qt could not decode the TIFF file `bytes`: an unsupported sample format or compression, or
/// corruption.
std::string diagnoseTiff(std::string_view bytes);

} // namespace partscope
