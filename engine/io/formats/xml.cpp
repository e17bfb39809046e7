#include "engine/io/formats/xml.h"

#include "engine/core/error.h"
#include "engine/core/sequences.h"
#include "engine/core/text.h"
#include "engine/io/limits.h"

#include <QRegularExpression>

#include <format>
#include <sstream>

namespace partscope {
namespace {

/// Indentation makes the output size quadratic in the nesting depth, so the depth is limited to kMaxXmlDepth.
class DepthValidator : public pugi::xml_tree_walker {
    bool for_each(pugi::xml_node& /*node*/) override {
        requireAtMost(depth(), kMaxXmlDepth, "nesting levels");
        return true;
    }
};

} // namespace

pugi::xml_document parseXml(const QByteArray& utf8) {
    pugi::xml_document document;
    const pugi::xml_parse_result result =
        document.load_buffer(utf8.data(), utf8.size(), pugi::parse_default | pugi::parse_comments, pugi::encoding_utf8);
    if (result.status != pugi::status_ok) {
        throw Error(std::format("line {} is not valid XML: {}", utf8.left(result.offset).count('\n') + 1,
                                toLowerCase(result.description())));
    }

    DepthValidator validator;
    document.traverse(validator);
    return document;
}

QString findRootElement(const QString& prefix) {
    static const QRegularExpression pattern("<(annotations?|dataset)[\\s/>]",
                                            QRegularExpression::CaseInsensitiveOption);
    return pattern.match(prefix).captured(1).toLower();
}

QByteArray serialiseXml(const pugi::xml_document& document) {
    std::ostringstream stream;
    document.save(stream, "\t", pugi::format_indent | pugi::format_no_declaration, pugi::encoding_utf8);
    return QByteArray::fromStdString(stream.str());
}

std::vector<pugi::xml_node> findChildren(pugi::xml_node parent, std::string_view name) {
    return filterToVector(parent, [&](pugi::xml_node child) { return toLowerCase(child.name()) == name; });
}

pugi::xml_node findChild(pugi::xml_node parent, std::string_view name) {
    return parent.find_child([&](pugi::xml_node child) { return toLowerCase(child.name()) == name; });
}

std::string getChildText(pugi::xml_node parent, std::string_view childName) {
    return std::string(trimWhitespace(findChild(parent, childName).text().get()));
}

std::string getAttribute(pugi::xml_node node, std::string_view name) {
    return node.find_attribute([&](auto attribute) { return toLowerCase(attribute.name()) == name; }).value();
}

pugi::xml_node ensureChild(pugi::xml_node parent, const char* name) {
    const pugi::xml_node child = findChild(parent, name);
    return child.empty() ? parent.append_child(name) : child;
}

void setChildText(pugi::xml_node parent, const char* childName, const std::string& text) {
    ensureChild(parent, childName).text().set(text.c_str());
}

void setAttributes(pugi::xml_node node, std::initializer_list<std::pair<const char*, std::string>> attributes) {
    for (const auto& [name, value] : attributes) {
        node.append_attribute(name).set_value(value.c_str());
    }
}

} // namespace partscope
