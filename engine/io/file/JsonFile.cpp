#include "engine/io/file/JsonFile.h"

#include "engine/core/Text.h"
#include "engine/io/file/Failures.h"

namespace limn::io {

Json readJsonFile(const TextFile& file) {
    const std::string text = readTextFile(file);
    return namingFile(file.path, [&] { return parseJson(text); });
}

const Json& member(const Json& object, const char* key) {
    static const Json nothing;
    if (!object.is_object()) return nothing;
    if (const auto exact = object.find(key); exact != object.end()) return *exact;
    for (auto item = object.begin(); item != object.end(); ++item)
        if (lowerCase(trimmed(item.key())) == lowerCase(key)) return *item;
    return nothing;
}

std::string textOf(const Json& value) {
    if (value.is_string()) return trimmed(value.get_ref<const std::string&>());
    return value.is_number() ? value.dump() : std::string();
}

}  // namespace limn::io
