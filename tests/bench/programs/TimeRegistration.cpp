// Usage: TimeRegistration FIXED MOVING
// Registers them rigidly. Prints as JSON the seconds without the reading, and the matrix or why there is none.
#include <iostream>

#include "engine/core/registration/RegistrationJson.h"
#include "engine/io/image/ImageFiles.h"
#include "engine/io/registration/Register.h"
#include "tests/bench/programs/Program.h"

namespace limn::io {
namespace {

void measure(const Arguments& arguments) {
    const Image fixed = readImage(arguments.at(0)), moving = readImage(arguments.at(1));
    Json result;
    const double seconds = secondsFor([&] {
        try {
            result = toJson(registerImages(fixed, moving, RegistrationKind::Rigid));
        } catch (const Error& failure) {
            result["failure"] = failure.what();
        }
    });
    result["seconds"] = seconds;
    std::cout << dumpJson(result) << '\n';
}

}  // namespace
}  // namespace limn::io

int main(int argc, char** argv) { return limn::runProgram(argc, argv, limn::io::measure); }
