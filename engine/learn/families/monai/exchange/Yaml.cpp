#include "engine/learn/families/monai/exchange/BundleConfig.h"

#include <yaml-cpp/emitfromevents.h>
#include <yaml-cpp/yaml.h>

#include <sstream>

#include "engine/core/Error.h"

namespace limn::learn {
namespace {

class YamlValues {
public:
    /// An alias can repeat a large value many times, or lead to itself.
    Json of(const YAML::Node& node, int levelsLeft) {
        if (levelsLeft < 0) throw Error("is nested too deeply.");
        spend(node.IsScalar() ? node.Scalar().size() : 0);
        if (node.IsScalar()) return ofScalar(node);
        if (node.IsMap()) return ofMap(node, levelsLeft - 1);
        Json list = node.IsSequence() ? Json::array() : Json();
        for (const YAML::Node& item : node) list.push_back(of(item, levelsLeft - 1));
        return list;
    }

private:
    static Json ofScalar(const YAML::Node& node) {
        if (node.Tag() == "!" || node.Tag().ends_with(":str")) return node.Scalar();  // Quoted.
        if (std::int64_t whole = 0; YAML::convert<std::int64_t>::decode(node, whole)) return whole;
        if (double real = 0; YAML::convert<double>::decode(node, real)) return real;
        // To MONAI's reader, a lone y or n is text.
        if (bool flag = false; node.Scalar().size() > 1 && YAML::convert<bool>::decode(node, flag)) return flag;
        return node.Scalar();
    }

    // As in PyYAML, merged keys come first, and give way to the map's own and to those of an earlier merged map.
    Json ofMap(const YAML::Node& node, int levelsLeft) {
        Json map = Json::object(), own = Json::object();
        for (const auto& item : node) {
            const std::string key = item.first.Scalar();
            spend(key.size());
            Json value = of(item.second, levelsLeft);
            if (key != "<<") {
                own[key] = std::move(value);
                continue;
            }
            const Json merged = value.is_array() ? value : Json::array({value});
            for (std::size_t left = merged.size(); left > 0; --left) {
                const Json& other = merged[left - 1];
                if (!other.is_object()) throw YAML::ParserException(item.first.Mark(), "only maps can be merged");
                map.update(other);
            }
        }
        map.update(own);
        return map;
    }

    void spend(std::size_t letters) {
        constexpr std::size_t forAValue = 64, most = 16 << 20;
        bytes_ += forAValue + letters;
        if (bytes_ > most) throw Error("holds too many values.");
    }

    std::size_t bytes_ = 0;
};

/// YAML::Load would drop what follows the first document, and YAML::LoadAll does not end for every text.
void requireOneDocument(const std::string& text) {
    std::istringstream in(text);
    YAML::Parser parser(in);
    YAML::Emitter unused;
    YAML::EmitFromEvents events(unused);
    parser.HandleNextDocument(events);
    if (parser) throw Error("holds more than one YAML document. Check its --- lines and its indentation.");
}

}  // namespace

Json jsonOfYaml(const std::string& text) try {
    // Before a last line break, yaml-cpp takes the end of the text for a closing quote.
    const std::string trimmed = text.substr(0, text.find_last_not_of(" \t\r\n") + 1);
    requireOneDocument(trimmed);
    return YamlValues().of(YAML::Load(trimmed), deepestJson);
} catch (const YAML::Exception& fault) {
    throw Error("is not YAML: " + fault.msg + ", in line " + std::to_string(fault.mark.line + 1) + ".");
}

}  // namespace limn::learn
