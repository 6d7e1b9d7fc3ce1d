#include "engine/learn/training/Bookmark.h"

#include "engine/learn/training/Tape.h"

namespace limn::learn {

Bookmark Bookmark::read(const Model& checkpoint, const std::filesystem::path& file) {
    const auto stored = checkpoint.trainingState.find("bookmark");
    if (stored == checkpoint.trainingState.end()) throw Error(file, "is a model, but not a checkpoint.");
    try {
        Tape tape(stored->second);
        constexpr std::int64_t many = 1LL << 60;
        const Bookmark read{
            tape.take(),     tape.take(1 << 30),
            tape.take(many), {tape.takeReal(), tape.takeReal(), tape.take(many), tape.take<int>(), tape.takeReal()},
            tape.take(many), tape.take(),
            tape.takeReal()};
        for (const double number : {read.position.epochsDone, read.position.progress, read.position.seconds})
            if (!(number >= 0 && number < 2e9)) throw Error("its state is damaged");
        return read;
    } catch (const Error& fault) {
        throw Error(file, std::string("cannot be resumed: ") + fault.what() + ".");
    }
}

void Bookmark::write(Model& checkpoint) const {
    Tape tape;
    tape.put(seed);
    tape.put(epochs);
    tape.put(stepsIntoEpoch);
    tape.putReal(position.epochsDone);
    tape.putReal(position.progress);
    tape.put(position.steps);
    tape.put(position.epochs);
    tape.putReal(position.seconds);
    tape.put(nextPatch);
    tape.put(patchDigest);
    tape.putReal(bestDice);
    checkpoint.trainingState["bookmark"] = tape.floats();
}

}  // namespace limn::learn
