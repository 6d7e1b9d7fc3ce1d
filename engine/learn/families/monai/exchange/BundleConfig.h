#pragma once

#include <array>
#include <string>
#include <vector>

#include "engine/core/json/Json.h"

namespace limn::learn {

/// A MONAI bundle's inference configuration, with its references followed. Python expressions are never evaluated.
/// Faults are thrown as Error, without the file's name.
class BundleConfig {
public:
    /// An object with a `_target_`.
    struct Component {
        std::string name;  ///< Of its class. One that is not MONAI's keeps its module.
        const Json* settings = nullptr;
    };

    /// The root must outlive this.
    explicit BundleConfig(const Json& root);

    /// Null if there is none.
    [[nodiscard]] const Json& field(const Json& object, const std::string& key) const;
    /// One number stands for all three axes. Throws a JSON exception unless they are plain values.
    template <class Number>
    [[nodiscard]] std::array<Number, 3> three(const Json& given) const {
        const Json& value = followed(given);
        const Json list = value.is_array() ? value : Json::array({value, value, value});
        return {followed(list.at(0)).get<Number>(), followed(list.at(1)).get<Number>(),
                followed(list.at(2)).get<Number>()};
    }

    /// All but those that are disabled, wherever they are.
    [[nodiscard]] const std::vector<Component>& components() const { return components_; }
    /// The transforms before the network and those after it, each in the order in which they run.
    [[nodiscard]] std::vector<Component> preprocessing() const;
    [[nodiscard]] std::vector<Component> postprocessing() const;

private:
    /// Null unless the text is a reference, such as "@a" or "@a#b", to something that exists.
    [[nodiscard]] const Json* referredTo(std::string text) const;
    [[nodiscard]] const Json& followed(const Json& value) const;
    [[nodiscard]] bool isDisabled(const Json& component) const;
    void findComponents(const Json& value);
    /// The sections with such a name that none of the others includes.
    [[nodiscard]] std::vector<const Json*> sectionsNamed(const std::string& prefix) const;
    [[nodiscard]] std::vector<Component> stepsOf(std::vector<const Json*> sections) const;

    const Json& root_;
    std::vector<Component> components_;
};

/// A YAML text's values as JSON, with aliases and merge keys written out. Throws Error, without a file's name.
[[nodiscard]] Json jsonOfYaml(const std::string& text);

}  // namespace limn::learn
