#include "engine/core/Error.h"
#include "engine/learn/families/nnunet/exchange/Plans.h"
#include "engine/learn/families/nnunet/networks/Networks.h"
#include "engine/learn/runtime/weights/Pickle.h"
#include "tests/Suite.h"
#include "tests/engine/fuzz/Fuzz.h"

// The plans only point at these, and the real ones would need LibTorch, which is not built with the sanitizers.
const limn::learn::NetworkType limn::learn::nnunet::plainUnet{}, limn::learn::nnunet::residualUnet{};

namespace limn::learn::model_fuzz_test {

using namespace limn::test;

/// Python's own pickles, in protocols 2 and 4, of an OrderedDict with tuples, lists, numbers and a shared value.
constexpr std::array soundPickles{
    "800263636f6c6c656374696f6e730a4f726465726564446963740a710029527101285808000000612e776569676874710228"
    "4b014d2c014a701101008a0600000000000147bff80000000000004e8874710358010000006271045d7105287d7106580100"
    "00006b7107580100000076710873635f636f646563730a656e636f64650a710958020000007879710a58060000006c617469"
    "6e31710b86710c52710d635f5f6275696c74696e5f5f0a7365740a710e5d710f284b014b0265857110527111655801000000"
    "63711268002952711358010000007a7114297358010000006471156805752e",
    "80049584000000000000008c0b636f6c6c656374696f6e73948c0b4f72646572656444696374949394295294288c08612e77"
    "656967687494284b014d2c014a701101008a0600000000000147bff80000000000004e8874948c0162945d94287d948c016b"
    "948c0176947343027879948f94284b014b0290658c01639468022952948c017a9429738c0164946807752e"};

constexpr const char* soundPlans = R"({"image_reader_writer": "SimpleITKIO", "transpose_forward": [2, 0, 1],
"foreground_intensity_properties_per_channel": {"0": {"mean": 9, "std": 2, "percentile_00_5": -5, "percentile_99_5": 70}},
"configurations": {"base": {"patch_size": [16, 32, 32], "spacing": [3, 1, 1], "normalization_schemes": ["CTNormalization"],
"use_mask_for_norm": [false], "resampling_fn_data": "resample_data_or_seg_to_shape", "resampling_fn_data_kwargs": {"order": 3},
"resampling_fn_probabilities": "resample_data_or_seg_to_shape", "resampling_fn_probabilities_kwargs": {"order": 1, "order_z": 1}},
"old": {"inherits_from": "base", "UNet_class_name": "PlainConvUNet", "UNet_base_num_features": 8, "unet_max_num_features": 32,
"n_conv_per_stage_encoder": [2, 2], "n_conv_per_stage_decoder": [2], "conv_kernel_sizes": [[1, 3, 3], [3, 3, 3]],
"pool_op_kernel_sizes": [[1, 1, 1], [1, 2, 2]]},
"new": {"inherits_from": "base", "architecture": {"network_class_name": "unet.ResidualEncoderUNet", "arch_kwargs": {"n_stages": 2,
"features_per_stage": [8, 16], "kernel_sizes": 3, "strides": [1, 2], "n_blocks_per_stage": [1, 3], "n_conv_per_stage_decoder": 1,
"norm_op": "InstanceNorm3d", "nonlin": "LeakyReLU"}}}}})";

/// The parts of other programs' models that Limn parses itself.
class ModelFuzzTest : public QObject {
    Q_OBJECT

    static bool refersOnlyToItsValues(const Pickle& pickle) {
        const auto exists = [&](int index) { return index >= 0 && index < std::ssize(pickle.values()); };
        return exists(pickle.root()) && std::ranges::all_of(pickle.values(), [&](const Pickle::Value& value) {
                   return std::ranges::all_of(value.items, exists) && exists(value.callee) && exists(value.argument) &&
                          exists(value.state);
               });
    }

private slots:
    void pickles() {
        for (const char* hex : soundPickles)
            fuzzBytes("pickle", QByteArray::fromHex(hex).toStdString(), [](const std::string& bytes) {
                try {
                    std::string_view rest = bytes;
                    if (refersOnlyToItsValues(Pickle(rest))) return true;
                } catch (const Error&) {
                    return false;
                }
                throw std::logic_error("It refers to a value that it does not have.");
            });
    }

    void plans() {
        for (const char* name : {"old", "new"})
            fuzzBytes("plans", soundPlans, [name](const std::string& text) {
                try {
                    const Json all = parseJson(text), configuration = nnunet::configurationOf(all, name);
                    Plan plan;
                    nnunet::Pipeline pipeline;
                    plan.architecture.imageInputs = 1;
                    nnunet::readNetwork(configuration, plan, pipeline);
                    nnunet::readPreprocessing(all, configuration, plan, pipeline);
                    return true;
                } catch (const Error&) {
                    return false;
                } catch (const Json::exception&) {
                    return false;
                }
            });
    }
};

}  // namespace limn::learn::model_fuzz_test

LIMN_SUITE(limn::learn::model_fuzz_test, ModelFuzzTest)
#include "ModelFuzzTest.moc"
