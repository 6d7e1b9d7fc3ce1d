#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "app/script/ScriptFields.h"
#include "app/script/ScriptRequest.h"

namespace limn::app {

/// What a request's "do" names. Most requests are no more than a command.
struct Verb {
    template <class Read>
    Verb(std::string_view verb, Read reader)
        : name(verb), read([reader](ScriptFields& in) { return ScriptRequest{reader(in)}; }) {}

    std::string_view name;
    std::function<ScriptRequest(ScriptFields&)> read;
};

/// Each is one file. The rest are in ScriptRequest.cpp.
[[nodiscard]] std::vector<Verb> structureVerbs();
[[nodiscard]] std::vector<Verb> petVerbs();
[[nodiscard]] std::vector<Verb> reportVerbs();
[[nodiscard]] std::vector<Verb> readerVerbs();
[[nodiscard]] std::vector<Verb> patientVerbs();

}  // namespace limn::app
