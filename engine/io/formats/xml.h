#pragma once

#include <QString>

#include <pugixml.hpp>

#include <string>
#include <vector>

namespace partscope {

/// Preserves comments, and ignores a declared encoding. Throws Error with the line number and the cause.
pugi::xml_document parseXml(const QByteArray& utf8);
QByteArray serialiseXml(const pugi::xml_document& document);

/// The lower-case name of the first element in `prefix` that is the root of a label format, found without parsing.
QString findRootElement(const QString& prefix);

/// Names are compared case-insensitively.
std::vector<pugi::xml_node> findChildren(pugi::xml_node parent, std::string_view name);
pugi::xml_node findChild(pugi::xml_node parent, std::string_view name);
std::string getChildText(pugi::xml_node parent, std::string_view childName);
std::string getAttribute(pugi::xml_node node, std::string_view name);

/// These functions create the child or attribute if it is missing.
pugi::xml_node ensureChild(pugi::xml_node parent, const char* name);
void setChildText(pugi::xml_node parent, const char* childName, const std::string& text);
void setAttributes(pugi::xml_node node, std::initializer_list<std::pair<const char*, std::string>> attributes);

} // namespace partscope
