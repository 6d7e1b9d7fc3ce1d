// Usage: limn-gpu-pack COLLECTIONS FILE. tests/gpu/pack runs it.
#include <iostream>

#include "engine/io/dataset/Collections.h"
#include "tests/gpu/anatomies/AnatomyFile.h"

int main(int count, char** arguments) {
    if (count != 3) return 2;
    try {
        const auto warn = [](const std::string& warning) { std::cerr << "warning: " << warning << '\n'; };
        limn::writeAnatomies(arguments[2], limn::io::readCollections(arguments[1], warn));
        return 0;
    } catch (const std::exception& failure) {
        std::cerr << failure.what() << '\n';
        return 1;
    }
}
