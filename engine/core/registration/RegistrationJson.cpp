#include "engine/core/registration/RegistrationJson.h"

#include <algorithm>
#include <cmath>
#include <format>

#include "engine/core/Error.h"

namespace limn {
namespace {

constexpr double stepsPerMm = 100;

[[noreturn]] void refuse(const std::string& cause) { throw Error("is no registration: " + cause + "."); }

std::vector<double> listIn(const Json& object, const char* key, std::size_t count, double largest) {
    const auto list = object.find(key);
    const auto fits = [&](const Json& value) { return value.is_number() && std::abs(value.get<double>()) <= largest; };
    if (list == object.end() || !list->is_array() || list->size() != count || !std::ranges::all_of(*list, fits))
        refuse(std::format("\"{}\" must be a list of {} numbers, none beyond {}", key, count, largest));
    return list->get<std::vector<double>>();
}

Affine matrixIn(const Json& object) {
    Affine affine;
    std::ranges::copy(listIn(object, "matrix", affine.rows.size(), 1e7), affine.rows.begin());
    if (!affine.isUsable()) refuse("a \"matrix\" flattens space, or stretches it beyond use");
    return affine;
}

DisplacementField fieldIn(const Json& object) {
    constexpr double most = DisplacementField::mostNodes;
    const std::vector<double> size = listIn(object, "size", 3, most);
    if (std::ranges::any_of(size, [](double n) { return n < 1 || n != std::floor(n); }) ||
        size[0] * size[1] * size[2] > most)
        refuse(std::format("\"size\" must be whole numbers that give 1 to {} nodes", most));
    Grid indices;
    std::ranges::transform(size, indices.size.begin(), [](double n) { return static_cast<int>(n); });
    DisplacementField field{matrixIn(object).moved(indices)};
    for (const double steps :
         listIn(object, "hundredths", 3 * indices.voxelCount(), DisplacementField::farthestMm * stepsPerMm))
        field.mm.push_back(static_cast<float>(steps / stepsPerMm));
    return field;
}

}  // namespace

Json toJson(const Registration& registration) {
    Json json{{"matrix", registration.affine.rows}};
    if (const auto& field = registration.field) {
        std::vector<long> steps(field->mm.size());
        std::ranges::transform(field->mm, steps.begin(), [](float mm) { return std::lround(mm * stepsPerMm); });
        json["field"] = {
            {"size", field->grid.size}, {"matrix", Affine::placing(field->grid).rows}, {"hundredths", steps}};
    }
    return json;
}

Registration registrationFrom(const Json& json) {
    Registration registration{matrixIn(json)};
    if (json.contains("field")) registration.field = fieldIn(json["field"]);
    return registration;
}

}  // namespace limn
