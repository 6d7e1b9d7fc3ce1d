#include "engine/core/score/WorstCases.h"

#include <fstream>

#include "engine/core/Error.h"
#include "engine/core/json/Json.h"

namespace limn {
namespace {

constexpr std::string_view opening = R"(<script type="application/json" id="worst-cases">)", closing = "</script>";

}  // namespace

std::string asHtml(const WorstCases& worst) {
    Json json{{"dataset", packText(worst.dataset)}, {"model", packText(worst.model)}, {"cases", Json::array()}};
    for (const auto& [id, dice, prediction] : worst.cases)
        json["cases"].push_back({{"id", packText(id)}, {"dice", dice}, {"prediction", packText(prediction)}});
    std::string html(opening);
    for (const char letter : dumpJson(json)) html += letter == '<' ? std::string("\\u003c") : std::string(1, letter);
    return html.append(closing) + '\n';
}

WorstCases readWorstCases(const std::filesystem::path& report) {
    std::string start(1 << 20, '\0');
    std::ifstream(report, std::ios::binary).read(start.data(), std::ssize(start));
    try {
        const std::string rest = start.substr(start.find(opening)).substr(opening.size());
        const Json json = parseJson(rest.substr(0, rest.find(closing)));
        WorstCases worst{unpackText(json.at("dataset")), unpackText(json.at("model"))};
        for (const Json& item : json.at("cases"))
            worst.cases.push_back({unpackText(item.at("id")), item.at("dice"), unpackText(item.at("prediction"))});
        return worst;
    } catch (const std::exception&) {
        throw Error(report, "is no report that limn evaluate --report has written.");
    }
}

}  // namespace limn
