#include <QTest>
#include <random>

#include "engine/core/segmenter/InputCheck.h"
#include "engine/core/segmenter/InputProfile.h"
#include "engine/core/segmenter/Models.h"
#include "engine/core/volume/ChannelNames.h"
#include "tests/Suite.h"
#include "tests/engine/core/Scenes.h"

namespace limn::input_check_test {

using namespace limn::test;

/// A level, and the per cent of the voxels that have it.
using Tissues = std::vector<std::pair<float, int>>;

Image scanOf(const Tissues& tissues, float noise, const std::string& modality = "") {
    Image image{.grid = {.size = {20, 20, 20}}, .modality = modality};
    std::mt19937 random(1);
    std::normal_distribution<float> normal;
    for (const auto& [level, percent] : tissues)
        for (int voxel = 0; voxel < 80 * percent; ++voxel) image.voxels.push_back(level + noise * normal(random));
    std::ranges::shuffle(image.voxels, random);
    return image;
}

Image changed(Image image, const std::function<float(float)>& change) {
    std::ranges::transform(image.voxels, image.voxels.begin(), change);
    return image;
}

Image bodyCt(const std::string& modality = "") {
    return scanOf({{-1000, 40}, {-100, 20}, {40, 35}, {500, 5}}, 12, modality);
}

Image bodyMr(const std::string& modality = "") {
    return changed(scanOf({{0, 40}, {400, 40}, {900, 20}}, 12, modality), [](float value) { return std::abs(value); });
}

ModelInfo modelFor(const Image& image, bool fixedScale) {
    ModelInfo info{.labels = {{"organ", 1}}, .imageChannels = image.channels};
    info.inputs = typicalInputs({inputsOf(image)}, image.channels);
    if (!fixedScale)
        for (InputChannel& input : info.inputs) input.range.reset();
    return info;
}

std::string objectionOf(const ModelInfo& model, const Image& scan) { return objectionOf(capabilitiesOf(model), scan); }

std::vector<InputChannel> named(const QString& names) {
    std::vector<InputChannel> inputs;
    for (const QString& name : names.split(',')) inputs.push_back({name.toStdString()});
    return inputs;
}

class InputCheckTest : public QObject {
    Q_OBJECT

private slots:
    void aCtModelTakesAnyCtInHounsfieldUnits() {
        for (const Image& scan : {bodyCt(), bodyCt("CT"), scanOf({{-3024, 21}, {-1000, 50}, {30, 29}}, 5),
                                  scanOf({{-32768, 21}, {-1000, 50}, {30, 29}}, 0), scanOf({{-1024, 99}, {30, 1}}, 0),
                                  scanOf({{-850, 90}, {20, 10}}, 40), scanOf({{-100, 10}, {50, 40}, {350, 50}}, 20),
                                  scanOf({{60, 100}}, 10, "CT"), scanOf({{-100, 3}, {20, 40}, {350, 50}, {1200, 7}}, 9),
                                  scanOf({{-1000, 30}, {30, 67}, {20000, 3}}, 9),
                                  changed(bodyCt(), [](float value) { return std::clamp(value, -175.F, 250.F); })}) {
            QCOMPARE(objectionOf(modelFor(bodyCt(), true), scan), "");
            QCOMPARE(objectionOf(ModelInfo{.labels = {{"organ", 1}}, .inputs = {hounsfieldInput()}}, scan), "");
        }
    }

    void aCtModelTakesNothingElse() {
        const ModelInfo model = modelFor(bodyCt(), true);
        QCOMPARE(objectionOf(model, bodyCt("MR")), "The scan is MR, and the model is for CT.");
        for (const std::string header : {"", "CT"})
            for (const Image& scan :
                 {bodyMr(header), scanOf({{-20, 2}, {40, 30}, {500, 68}}, 3, header),
                  scanOf({{0, 40}, {400, 60}}, 12, header), scanOf({{0, 50}, {60, 40}, {150, 10}}, 0, header),
                  changed(bodyCt(header), [](float value) { return value + 1024; }),
                  changed(bodyCt(header), [](float value) { return value + 1000; }),
                  changed(bodyCt(header), [](float value) { return (value + 400) / 500; }),
                  changed(bodyCt(header), [](float value) { return std::clamp((value + 160) / 400, 0.F, 1.F); }),
                  changed(bodyCt(header), [](float value) { return std::clamp((value + 160) * 0.6F, 0.F, 255.F); }),
                  scanOf({{-2000, 21}, {0, 40}, {1050, 39}}, 9, header), scanOf({{1060, 100}}, 10, header)})
                QVERIFY2(!objectionOf(model, scan).empty(), qPrintable(QString::number(scan.voxels.back())));
    }

    void aModelOfShiftedCtTakesOnlyThat() {
        const Image shifted = changed(bodyCt("CT"), [](float value) { return value + 1024; });
        const ModelInfo model = modelFor(shifted, true);
        QCOMPARE(objectionOf(model, shifted), "");
        QVERIFY(objectionOf(model, bodyCt()).find("Hounsfield") != std::string::npos);
    }

    void anMrModelTakesAnyMrAndNoCt() {
        Image strays = bodyMr();
        std::fill_n(strays.voxels.begin(), 4, -32000);
        for (const std::string header : {"", "MR"}) {
            const ModelInfo model = modelFor(bodyMr(header), false);
            for (const Image& scan :
                 {strays, changed(bodyMr(), [](float value) { return 1000 * value; }),
                  changed(bodyMr(), [](float value) { return (value - 350) / 330; }),
                  scanOf({{0, 40}, {3000, 60}}, 100), scanOf({{0, 100}}, 300), scanOf({{0, 100}}, 80)})
                QCOMPARE(objectionOf(model, scan), "");
            for (const Image& scan : {bodyCt(), scanOf({{-100, 30}, {45, 60}, {400, 10}}, 15)})
                QVERIFY(objectionOf(model, scan).find("CT") != std::string::npos);
        }
        QCOMPARE(objectionOf(modelFor(bodyMr("MR"), false), bodyMr("PT")), "The scan is PET, and the model is for MR.");
    }

    void oneOddScanDoesNotDecideWhatIsTypical() {
        const auto typical = typicalInputs({inputsOf(bodyMr("MR")), inputsOf(bodyCt()), inputsOf(bodyCt())}, 1);
        QVERIFY(typical[0].modality == "CT" && typical[0].units == Units::Hounsfield);
        QCOMPARE_LT(std::abs(typical[0].range->tissue - 40), 15);
    }

    void namesImplyAModality() {
        for (const auto& [name, modality] : {std::pair{" ct ", "CT"},
                                             {"CT arterial", "CT"},
                                             {"MRI", "MR"},
                                             {"T2-FLAIR", "MR"},
                                             {"SUV", "PT"},
                                             {"PET/CT", ""},
                                             {"zscore", ""},
                                             {"rectum", ""}})
            QCOMPARE(modalityNamed(name), modality);
    }

    void channelsMatchByName_data() {
        QTest::addColumn<QString>("model");
        QTest::addColumn<QString>("scan");
        QTest::addColumn<std::vector<int>>("order");
        using Order = std::vector<int>;
        QTest::newRow("swapped") << "T2,ADC" << "adc,T2w" << Order{1, 0};
        QTest::newRow("BraTS") << "T1c,T1,T2,FLAIR" << "FLAIR,T1w,t1gd,T2w" << Order{2, 1, 3, 0};
        QTest::newRow("own names") << "Früh,spät" << "SPÄT,früh" << Order{1, 0};
        QTest::newRow("one of several") << "FLAIR" << "T1,t2f" << Order{1};
        QTest::newRow("no names") << "T2,ADC" << "," << Order{0, 1};
        QTest::newRow("nnU-Net's normalisations") << "CT,PET" << "noNorm,CT" << Order{1, 0};
        QTest::newRow("one name twice") << "CT,CT" << "CT,CT" << Order{0, 1};
        QTest::newRow("a lone channel") << "T1" << "our protocol" << Order{0};
        QTest::newRow("another sequence") << "T1" << "T2" << Order{};
        QTest::newRow("one is missing") << "T2,ADC" << "T2,DWI" << Order{};
        QTest::newRow("too many") << "" << "," << Order{};
        QTest::newRow("too few") << "T2,ADC" << "T2" << Order{};
    }
    void channelsMatchByName() {
        QFETCH(QString, model);
        QFETCH(QString, scan);
        QFETCH(std::vector<int>, order);
        if (order.empty())
            QVERIFY_THROWS_EXCEPTION(ForeignScan, std::ignore = matchInputs(named(model), named(scan)));
        else
            QCOMPARE(matchInputs(named(model), named(scan)), order);
    }

    void aModelIsGivenItsChannelsInItsOwnOrder() {
        const ModelInfo model{.labels = {{"organ", 1}}, .imageChannels = 2, .inputs = named("T2,ADC")};
        const Image image{
            .grid = {.size = {2, 1, 1}}, .channels = 2, .voxels = {1, 2, 3, 4}, .channelNames = {"ADC", "T2"}};
        QCOMPARE(channelsFor(capabilitiesOf(model), image), (std::vector{1, 0}));
    }

    void onAForeignScanClicksGoToTheStarterAndNothingIsProposed() {
        const ModelInfo own = modelFor(bodyCt(), true);
        Models models(
            [&](const std::filesystem::path& file) {
                auto stub = std::make_unique<StubModel>();
                if (file == "own") stub->about = own;
                if (file == "own") stub->advise = [](const PromptRequest&) { return Region(); };
                return stub;
            },
            "starter", "own");
        const Draft draft{LabelMap(bodyCt().grid)};
        const auto clicked = [&] {
            return changedVoxels(models.planPrompt(draft, own.labels, {.label = 1, .points = {{}}}).edit.runs);
        };
        models.open(std::make_shared<const Image>(bodyCt()));
        QVERIFY(models.canPropose(own.labels) && models.objection().empty());
        QCOMPARE(clicked(), 1U);
        models.open(std::make_shared<const Image>(bodyMr()));
        QVERIFY(!models.canPropose(own.labels) && !models.objection().empty());
        QCOMPARE(clicked(), draft.grid().voxelCount());
    }
};

}  // namespace limn::input_check_test

LIMN_SUITE(limn::input_check_test, InputCheckTest)
#include "InputCheckTest.moc"
