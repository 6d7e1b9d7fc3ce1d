#include "app/script/Verb.h"
#include "engine/core/Error.h"

namespace limn::app {
namespace {

TakeReading toTake(ScriptFields& in) {
    if (in.has("reader") == in.has("merge")) throw Error(R"(Give either "reader" or "merge".)");
    if (in.has("reader")) return {in.text("reader")};
    return {static_cast<TakeReading::Merge>(in.choice("merge", {"majority", "staple"}))};
}

Command toAgree(ScriptFields& in) {
    return Agree{in.has("reader") || in.has("merge") ? std::optional(toTake(in)) : std::nullopt};
}

}  // namespace

std::vector<Verb> readerVerbs() {
    using In = ScriptFields;
    return {{"history", [](In&) { return ListHistory{}; }},
            {"export_history", [](In& in) { return ExportHistory{in.text("path"), in.replace()}; }},
            {"restore", [](In& in) { return RestoreLabel{static_cast<std::size_t>(std::max(0, in.whole("event")))}; }},
            {"review", [](In&) { return Review{}; }},
            {"take", toTake},
            {"agree", toAgree},
            {"send_back", [](In& in) { return SendBack{in.text("comment"), in.textIfAny("reader")}; }}};
}

}  // namespace limn::app
