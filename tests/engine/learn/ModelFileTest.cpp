#include <QTemporaryDir>
#include <QTest>
#include <fstream>
#include <nlohmann/json.hpp>
#include <numeric>

#include "engine/core/Error.h"
#include "engine/learn/Families.h"
#include "engine/learn/families/limn/FoldedUnet.h"
#include "engine/learn/runtime/inference/Predictor.h"
#include "engine/learn/runtime/weights/Safetensors.h"
#include "engine/learn/training/planner/FineTuning.h"
#include "tests/Suite.h"
#include "tests/engine/learn/Numbers.h"

namespace limn::learn::model_file_test {

using namespace limn::test;

Model modelOf(const LabelScheme& labels, unsigned seed) {
    Model model{{.id = "0123", .recipe = "study", .labels = labels},
                {foldedArchitecture(1, static_cast<int>(labels.size()) + 1, {{8, 1, 1}, {8, 0, 0}}), {8, 6, 4}},
                {}};
    model.weights = uniformNoise(model.plan.architecture.parameterCount(), seed, -0.2F, 0.2F);
    return model;
}

std::string bytesOf(const std::filesystem::path& file) {
    std::string bytes(std::filesystem::file_size(file), '\0');
    std::ifstream(file, std::ios::binary).read(bytes.data(), std::ssize(bytes));
    return bytes;
}

class ModelFileTest : public QObject {
    Q_OBJECT

    QTemporaryDir folder_;
    const std::filesystem::path file_ = folder_.filePath("a model.safetensors").toStdString();
    const Model model_ = modelOf({{"liver", 5}, {"Niere \"groß\"\n", 65535}}, 1);

    /// Empty if the file is accepted. Anything but an Error ends the test.
    QString refusal() {
        try {
            std::ignore = readModel(file_);
            return {};
        } catch (const Error& error) {
            return error.what();
        }
    }
    void overwrite(const std::string& bytes) { std::ofstream(file_, std::ios::binary) << bytes; }

private slots:
    void init() { writeModel(file_, model_); }

    void everythingComesBack() {
        Model model = model_;
        model.info.steps = 5'000'000'000;
        model.info.dice = {{"liver", 0.875}};
        model.info.licence = "CC-BY-4.0";
        model.info.ancestry = {"first", "second"};
        model.plan = {model.plan.architecture, {16, 8, 4}, {0.7, 0.8, 5}, Intensity::Fixed, -30.1F, 75.3F};
        model.info.inputs = {{"CT venös", "CT", Units::Hounsfield, ValueRange{1234.5F, -20}}};
        model.plan.architecture.clickReach = 21;
        model.plan.robust = model.plan.keepsSpacing = true;
        model.plan.rescaling = {-1, 1, false};
        model.trainingState = {{"momentum", {1, -2}}};
        writeModel(file_, model);

        const auto fields = [](const Model& of) {
            const auto& [info, plan] = std::tie(of.info, of.plan);
            return std::tie(info.id, info.recipe, info.labels, info.imageChannels, info.steps, info.dice, info.licence,
                            info.ancestry, plan.architecture, plan.patch, plan.spacingMm, plan.intensity, plan.centre,
                            plan.spread, info.inputs, plan.robust, plan.keepsSpacing, plan.rescaling, of.weights,
                            of.trainingState);
        };
        QVERIFY(fields(readModel(file_)) == fields(model));
    }

    void aPlanOfSeveralScalesComesBack() {
        Model model = model_;
        model.plan.refinements = {{{1.5, 1.5, 2}, {2}}, {{0.5, 0.6, 0.7}, {1}}};
        model.plan.mostPieces = {{2, 3}};
        model.plan.reason = "The thinnest label is \"liver\".";
        writeModel(file_, model);
        const Plan plan = readModel(file_).plan;
        QVERIFY(plan.refinements == model.plan.refinements && plan.mostPieces == model.plan.mostPieces);
        QCOMPARE(plan.reason, model.plan.reason);
        model.plan.refinements[0].classes = {3};
        writeModel(file_, model);
        QVERIFY(refusal().contains("a model.safetensors"));
    }

    // The first half of what xxh128sum prints for those twelve bytes.
    void anIdIsTheXxh3OfTheWeights() { QCOMPARE(idOf({1, -2, 0.5F}), "b2f2c4223e698d91"); }

    // The ids are what std::hash of libstdc++ gives for the bytes of 0, 1, 2... It takes eight at a time, and then the
    // rest.
    void aFormat1FileKeepsItsIdAndShowsDamage() {
        for (const auto& [width, id] : {std::pair{1, "55d886689495beed"}, {2, "db8993e53ca9e3ad"}}) {
            Model model{{.id = id, .labels = {{"a", 1}}}, {foldedArchitecture(1, 2, {{width, 0, 0}}), {2, 2, 2}}, {}};
            model.weights.resize(model.plan.architecture.parameterCount());
            QCOMPARE(model.weights.size() % 2, width % 2);
            std::iota(model.weights.begin(), model.weights.end(), 0.F);
            const auto writeFormat1 = [&] {
                writeModel(file_, model);
                Safetensors content = readSafetensors(file_);
                nlohmann::json description = nlohmann::json::parse(content.metadata["limn"]);
                description["format"] = 1;
                content.metadata["limn"] = description.dump();
                writeSafetensors(file_, content, false);
            };
            writeFormat1();
            QCOMPARE(readModel(file_).info.id, id);
            model.weights.back() += 1;
            writeFormat1();
            QVERIFY(refusal().contains("its weights are not those that it was saved with"));
        }
    }

    void aCompactFileRoundsToHalfPrecision() {
        const std::uintmax_t whole = std::filesystem::file_size(file_);
        writeModel(file_, model_, true);
        QCOMPARE_LT(std::filesystem::file_size(file_), whole * 6 / 10);
        QCOMPARE_LT(largestGap(readModel(file_).weights, model_.weights), 0.2 / 2048);
    }

    void weightsAreStoredInPyTorchsOrder() {
        const Layer layer = model_.plan.architecture.layers()[1];
        const Tensor stored = readSafetensors(file_).tensors.at(layer.name + ".weight");
        QVERIFY(stored.shape == std::vector<std::int64_t>({8, 8, 3, 3, 3}));
        const int out = 3, in = 5, tap = 7;
        QCOMPARE(stored.values[(out * 8 + in) * 27 + tap], model_.weights[layer.weightAt + (out * 27 + tap) * 8 + in]);
    }

    void aFileCutAnywhereIsRefusedByName() {
        const std::string whole = bytesOf(file_);
        for (std::size_t lost = 1; lost <= whole.size(); lost += 1 + std::min(lost, whole.size() - lost) / 4) {
            overwrite(whole.substr(0, whole.size() - lost));
            QVERIFY(refusal().contains("a model.safetensors"));
        }
    }

    void otherFilesAreRefusedByName() {
        const std::vector<std::uint8_t> garbage = randomClasses(999, 1, 256);
        for (const std::string& bytes :
             {std::string(garbage.begin(), garbage.end()), std::string("<html>Not found</html>")}) {
            overwrite(bytes);
            QVERIFY(refusal().contains("a model.safetensors: is not"));
        }
        writeSafetensors(file_, {{{"format", "pt"}}, {{"weight", {{1}, {1}}}}}, false);
        QVERIFY(refusal().contains("not a Limn model"));
        std::filesystem::remove(file_);
        QVERIFY(refusal().contains("cannot be read"));
    }

    void aDamagedHeaderIsRefusedOrHarmless() {
        const std::string whole = bytesOf(file_);
        const std::size_t headerEnd = whole.size() - sizeof(float) * model_.weights.size();
        std::mt19937 random(1);
        int refused = 0;
        for (int trial = 0; trial < 300; ++trial) {
            std::string bytes = whole;
            bytes[random() % headerEnd] = "09-e\"[}x\xFF"[random() % 9];
            overwrite(bytes);
            if (refusal().contains("a model.safetensors"))
                ++refused;
            else
                QVERIFY(readModel(file_).weights == model_.weights);
        }
        QCOMPARE_GT(refused, 200);
    }

    void aBitThatFlipsAnywhereIsRefusedOrHarmless() {
        Model checkpoint = model_;
        checkpoint.trainingState = {{"momentum", uniformNoise(model_.weights.size(), 2)}};
        checkpoint.trainingOptions = R"({"lr":0.5})";
        writeModel(file_, checkpoint);
        const std::string whole = bytesOf(file_);
        const Json described = describeModel(file_, allParts());
        const std::size_t headerEnd = whole.size() - 2 * sizeof(float) * model_.weights.size();
        std::mt19937 random(1);
        for (int trial = 0; trial < 400; ++trial) {
            std::string bytes = whole;
            const std::size_t at = random() % (trial % 2 == 0 ? headerEnd : whole.size());
            bytes[at] = static_cast<char>(bytes[at] ^ (1 << random() % 8));
            overwrite(bytes);
            if (refusal().contains("a model.safetensors")) continue;
            QCOMPARE_LT(at, headerEnd);
            QVERIFY(describeModel(file_, allParts()) == described &&
                    readModel(file_).trainingOptions == checkpoint.trainingOptions);
        }
    }

    void aClickReachMustMakeSense() {
        Safetensors content = readSafetensors(file_);
        QCOMPARE(readModel(file_).plan.architecture.clickReach, 8);
        for (const nlohmann::json& reach : nlohmann::json{0, -8, 7, 9.5, 100000, "9"}) {
            nlohmann::json description = nlohmann::json::parse(content.metadata["limn"]);
            description["architecture"]["click_reach"] = reach;
            content.metadata["limn"] = description.dump();
            writeSafetensors(file_, content, false);
            QVERIFY(refusal().contains("is damaged"));
        }
    }

    void aNewerFormatIsRefusedUntouched() {
        Safetensors content = readSafetensors(file_);
        content.metadata["limn"] = R"({"format":1000,"labels":"are described in some new way"})";
        writeSafetensors(file_, content, false);
        const std::string before = bytesOf(file_);
        QVERIFY(refusal().contains("Use a newer Limn"));
        QVERIFY(bytesOf(file_) == before);
    }

    void aDeeplyNestedHeaderIsRefused() {
        const std::string header = R"({"a":{"dtype":"F32","data_offsets":[0,0],"shape":)" + std::string(500'000, '[') +
                                   std::string(500'000, ']') + "}}";
        const std::uint64_t length = header.size();
        std::ofstream(file_, std::ios::binary).write(reinterpret_cast<const char*>(&length), sizeof length) << header;
        QVERIFY(refusal().contains("has a damaged header"));
    }

    void faultyTensorsAreNamed() {
        const Safetensors sound = readSafetensors(file_);
        for (const std::string name : {"stem.weight", "head.bias"})
            for (int fault = 0; fault < 4; ++fault) {
                Safetensors content = sound;
                if (fault == 0) content.tensors[name].values[2] = std::numeric_limits<float>::quiet_NaN();
                if (fault == 1) content.tensors[name].values[2] = -std::numeric_limits<float>::infinity();
                if (fault == 2) content.tensors[name].shape.push_back(1);
                if (fault == 3) content.tensors.erase(name);
                writeSafetensors(file_, content, false);
                QVERIFY(refusal().contains(name.c_str()));
            }
    }

    void aWiderChildBeginsWithItsParentsAnswer() {
        Model child = model_;
        for (Architecture::Level& level : child.plan.architecture.levels) level.width += 8;
        child.weights = child.plan.architecture.randomWeights(5);
        inheritWeights(child, model_);
        const Size3 size = model_.plan.patch;
        const auto logits = [&](const Model& model) {
            return Predictor(model, {})
                .look(size, uniformNoise(size.voxels(), 4), randomClasses(size.voxels(), 3, 3), {})
                .values.download();
        };
        QCOMPARE_GT(std::ranges::max(logits(model_)), 0.3F);
        QCOMPARE_LT(largestGap(logits(child), logits(model_)), 0.03);
    }

    void aChildAnswersAlikeForLabelsOfTheSameName() {
        const Model parent = modelOf({{"liver", 1}, {"left kidney", 2}, {"dropped", 3}}, 1);
        Model child = modelOf({{"Left_Kidney", 1}, {"new", 2}, {"liver", 9}}, 2);
        inheritWeights(child, parent);

        const Size3 size = parent.plan.patch;
        const auto logits = [&](const Model& model, std::uint8_t liver, std::uint8_t kidney) {
            std::vector<std::uint8_t> mask = randomClasses(size.voxels(), 3, 3);
            for (std::uint8_t& value : mask) value = std::array<std::uint8_t, 3>{0, liver, kidney}[value];
            const std::vector<Click> clicks{{1, 1, 1, liver}, {6, 4, 2, kidney}, {3, 5, 0, 0}};
            const std::vector<float> all =
                Predictor(model, {}).look(size, uniformNoise(size.voxels(), 4), mask, clicks).values.download();
            std::vector<std::vector<float>> byClass;
            for (auto first = all.begin(); first != all.end(); first += size.voxels())
                byClass.emplace_back(first, first + size.voxels());
            return byClass;
        };
        const auto before = logits(parent, 1, 2), after = logits(child, 3, 1);
        const double rounding = 0.03;
        QCOMPARE_GT(largestGap(before[1], before[2]), 10 * rounding);
        QCOMPARE_LT(largestGap(after[0], before[0]), rounding);
        QCOMPARE_LT(largestGap(after[3], before[1]), rounding);
        QCOMPARE_LT(largestGap(after[1], before[2]), rounding);
        // The new label takes no voxel until it has been learned.
        for (std::int64_t voxel = 0; voxel < size.voxels(); ++voxel) QCOMPARE_LT(after[2][voxel], after[0][voxel]);
    }
};

}  // namespace limn::learn::model_file_test

LIMN_SUITE(limn::learn::model_file_test, ModelFileTest)
#include "ModelFileTest.moc"
