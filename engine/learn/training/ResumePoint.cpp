#include "engine/learn/training/ResumePoint.h"

#include "engine/learn/training/prompts/PackedNumbers.h"

namespace limn::learn {

ResumePoint ResumePoint::read(const Model& checkpoint, const std::filesystem::path& file) {
    const auto stored = checkpoint.trainingState.find("bookmark");
    if (stored == checkpoint.trainingState.end()) throw Error(file, "is a model, but not a checkpoint.");
    try {
        PackedNumbers numbers(stored->second);
        constexpr std::int64_t many = 1LL << 60;
        const ResumePoint read{
            numbers.take(),
            numbers.take(1 << 30),
            numbers.take(many),
            {numbers.takeReal(), numbers.takeReal(), numbers.take(many), numbers.take<int>(), numbers.takeReal()},
            numbers.take(many),
            numbers.take(),
            numbers.takeReal()};
        for (const double number : {read.position.epochsDone, read.position.progress, read.position.seconds})
            if (!(number >= 0 && number < 2e9)) throw Error("its state is damaged");
        return read;
    } catch (const Error& fault) {
        throw Error(file, std::string("cannot be resumed: ") + fault.what() + ".");
    }
}

void ResumePoint::write(Model& checkpoint) const {
    PackedNumbers numbers;
    numbers.put(seed);
    numbers.put(epochs);
    numbers.put(stepsIntoEpoch);
    numbers.putReal(position.epochsDone);
    numbers.putReal(position.progress);
    numbers.put(position.steps);
    numbers.put(position.epochs);
    numbers.putReal(position.seconds);
    numbers.put(nextPatch);
    numbers.put(patchDigest);
    numbers.putReal(bestDice);
    checkpoint.trainingState["bookmark"] = numbers.floats();
}

}  // namespace limn::learn
