#include "engine/learn/families/nnunet/exchange/Plans.h"

#include <cmath>
#include <format>
#include <set>

#include "engine/core/Error.h"
#include "engine/learn/families/nnunet/networks/Networks.h"

namespace limn::learn::nnunet {
namespace {

std::string lastPartOf(const Json& path) {
    const std::string name = path.is_null() ? "None" : path.get<std::string>();
    return name.substr(name.rfind('.') + 1);
}

[[noreturn]] void refuse(const std::string& what, const std::string& name) {
    throw Error(std::format("its {} {} is not supported", what, name));
}

/// The library's own conversion would wrap a large number round, and cut a fraction off.
int wholeNumberIn(const Json& value) {
    const auto number = value.get<double>();
    if (number < 0 || number > 32767 || number != std::floor(number)) refuse("number", dumpJson(value));
    return static_cast<int>(number);
}

Json architectureOfOldFormat(const Json& old) {
    Json features = Json::array();
    for (int stage = 0; stage < std::min<int>(std::ssize(old.at("n_conv_per_stage_encoder")), 16); ++stage)
        features.push_back(std::min(wholeNumberIn(old.at("UNet_base_num_features")) << stage,
                                    wholeNumberIn(old.at("unet_max_num_features"))));
    return {{"network_class_name", old.at("UNet_class_name")},
            {"arch_kwargs",
             {{"n_stages", features.size()},
              {"features_per_stage", features},
              {"kernel_sizes", old.at("conv_kernel_sizes")},
              {"strides", old.at("pool_op_kernel_sizes")},
              {"n_conv_per_stage", old.at("n_conv_per_stage_encoder")},
              {"n_blocks_per_stage", old.at("n_conv_per_stage_encoder")},
              {"n_conv_per_stage_decoder", old.at("n_conv_per_stage_decoder")},
              {"conv_bias", true},
              {"norm_op", "InstanceNorm"},
              {"norm_op_kwargs", {{"affine", true}}},
              {"nonlin", "LeakyReLU"}}}};
}

/// One value may stand for all. A 2D network has nothing for the first axis.
Triple tripleOf(const Json& value, bool flat) {
    const auto along = [&](int axis) {
        return wholeNumberIn(value.is_array() ? value.at(axis - (flat ? 1 : 0)) : value);
    };
    return {flat ? 1 : along(0), along(1), along(2)};
}

template <class Number>
Json listOf(const std::array<Number, 3>& values, bool flat) {
    return std::vector(values.begin() + (flat ? 1 : 0), values.end());
}

Norm normOf(const Json& arguments) {
    const std::string norm = lastPartOf(arguments.value("norm_op", Json())),
                      activation = lastPartOf(arguments.value("nonlin", Json()));
    const auto setting = [&](const char* group, const char* key, auto usual) {
        return arguments.value(group, Json()).is_object() ? arguments[group].value(key, usual) : usual;
    };
    if (activation != "LeakyReLU") refuse("activation", activation);
    if (const double slope = setting("nonlin_kwargs", "negative_slope", 0.01); slope != 0.01)
        refuse("negative_slope of", std::format("{}", slope));
    if (arguments.value("nonlin_first", false)) refuse("option", "nonlin_first");
    if (const double epsilon = setting("norm_op_kwargs", "eps", 1e-5); epsilon != 1e-5)
        refuse("norm's eps of", std::format("{}", epsilon));
    if (norm.starts_with("BatchNorm")) return Norm::Frozen;
    if (!norm.starts_with("InstanceNorm")) refuse("norm", norm);
    return setting("norm_op_kwargs", "affine", false) ? Norm::AffineInstance : Norm::Instance;
}

/// Nothing if it does not resample.
std::optional<Resampling> resamplingOf(const Json& configuration, const std::string& what) {
    const std::string function = configuration.at("resampling_fn_" + what);
    const Json& arguments = configuration.at("resampling_fn_" + what + "_kwargs");
    if (function == "no_resampling_hack") return std::nullopt;
    const Json forced = arguments.value("force_separate_z", Json(false));
    Resampling how{wholeNumberIn(arguments.value("order", Json(3))), wholeNumberIn(arguments.value("order_z", Json(0))),
                   forced.is_null() ? "auto" : (forced == true ? "always" : "never")};
    if (function == "resample_torch_fornnunet" && arguments.value("mode", "linear") == "linear")
        return Resampling{1, 0, arguments.contains("force_separate_z") ? how.separateZ : "auto"};
    if (function != "resample_data_or_seg_to_shape") refuse("resampling", function);
    return how;
}

void addResampling(Json& configuration, const std::string& what, const Resampling& how, bool resamples) {
    configuration["resampling_fn_" + what] = resamples ? "resample_data_or_seg_to_shape" : "no_resampling_hack";
    configuration["resampling_fn_" + what + "_kwargs"] =
        !resamples ? Json::object()
                   : Json{{"is_seg", what == "seg"},
                          {"order", how.order},
                          {"order_z", how.orderZ},
                          {"force_separate_z", how.separateZ == "auto" ? Json() : Json(how.separateZ == "always")}};
}

Json describeArchitecture(const Architecture& architecture, bool flat) {
    const bool residual = architecture.network == &residualUnet;
    const std::string dimensions = flat ? "2d" : "3d";
    Json arguments{
        {"n_stages", architecture.levels.size()},
        {"conv_op", "torch.nn.Conv" + dimensions},
        {"conv_bias", architecture.upBias},
        {"norm_op", (architecture.norm == Norm::Frozen ? "torch.nn.BatchNorm" : "torch.nn.InstanceNorm") + dimensions},
        {"norm_op_kwargs", {{"eps", 1e-5}, {"affine", architecture.norm != Norm::Instance}}},
        {"dropout_op", nullptr},
        {"dropout_op_kwargs", nullptr},
        {"nonlin", "torch.nn.LeakyReLU"},
        {"nonlin_kwargs", {{"inplace", true}}}};
    std::vector<int> decoders;
    for (const Architecture::Level& level : architecture.levels) {
        arguments["features_per_stage"].push_back(level.width);
        arguments["kernel_sizes"].push_back(listOf(level.kernel, flat));
        arguments["strides"].push_back(listOf(level.stride, flat));
        arguments[residual ? "n_blocks_per_stage" : "n_conv_per_stage"].push_back(level.encoders);
        if (&level != &architecture.levels.back()) decoders.insert(decoders.begin(), level.decoders);
    }
    arguments["n_conv_per_stage_decoder"] = decoders;
    return {{"network_class_name", std::string("dynamic_network_architectures.architectures.unet.") +
                                       (residual ? "ResidualEncoderUNet" : "PlainConvUNet")},
            {"arch_kwargs", arguments},
            {"_kw_requires_import", {"conv_op", "norm_op", "dropout_op", "nonlin"}}};
}

}  // namespace

Json configurationOf(const Json& plans, const std::string& name) {
    Json merged = Json::object();
    std::set<std::string> met;
    for (std::string next = name; !next.empty();) {
        if (!met.insert(next).second) throw Error("its configurations inherit from each other in a circle");
        if (!plans.at("configurations").contains(next))
            throw Error(std::format("it has no configuration \"{}\"", next));
        Json parent = plans["configurations"][next];
        next = parent.value("inherits_from", "");
        parent.update(merged);
        merged = std::move(parent);
    }
    if (!merged.value("previous_stage", Json()).is_null()) refuse("cascade", name);
    if (!merged.contains("architecture")) merged["architecture"] = architectureOfOldFormat(merged);
    return merged;
}

void readNetwork(const Json& configuration, Plan& plan, Pipeline& pipeline) {
    const std::string kind = lastPartOf(configuration.at("architecture").at("network_class_name"));
    if (kind != "PlainConvUNet" && kind != "ResidualEncoderUNet") refuse("network", kind);
    const Json& arguments = configuration["architecture"].at("arch_kwargs");
    const bool flat = pipeline.flat = configuration.at("patch_size").size() == 2;
    Architecture& architecture = plan.architecture;
    architecture.network = kind == "PlainConvUNet" ? &plainUnet : &residualUnet;
    architecture.norm = normOf(arguments);
    architecture.upBias = arguments.value("conv_bias", false);
    const int stages = wholeNumberIn(arguments.at("n_stages"));
    if (stages < 2 || stages > 10) refuse("number of stages,", std::format("{},", stages));
    const auto of = [&](const char* key, int stage) -> const Json& {
        return arguments.at(key).is_array() ? arguments[key].at(stage) : arguments[key];
    };
    for (int stage = 0; stage < stages; ++stage) {
        const Triple stride = tripleOf(of("strides", stage), flat);
        if (std::ranges::min(stride) < 1 || std::ranges::max(stride) > 2)
            refuse("stride", dumpJson(of("strides", stage)));
        architecture.levels.push_back(
            {wholeNumberIn(of("features_per_stage", stage)),
             wholeNumberIn(of(kind == "PlainConvUNet" ? "n_conv_per_stage" : "n_blocks_per_stage", stage)),
             stage + 1 < stages ? wholeNumberIn(of("n_conv_per_stage_decoder", stages - 2 - stage)) : 0, stride,
             tripleOf(of("kernel_sizes", stage), flat)});
    }
    const Triple patch = tripleOf(configuration["patch_size"], flat);
    plan.patch = {patch[2], patch[1], patch[0]};
    for (int axis = 0; axis < 3; ++axis)
        if (plan.patch[axis] % architecture.granule()[axis] != 0)
            throw Error("its patch is no multiple of its strides");
}

void readPreprocessing(const Json& plans, const Json& configuration, Plan& plan, Pipeline& pipeline) {
    constexpr std::array readers{"SimpleITKIO", "NibabelIO", "Tiff3DIO", "SimpleITKIOWithReorient",
                                 "NibabelIOWithReorient"};
    pipeline.reader = plans.at("image_reader_writer");
    if (std::ranges::count(readers, pipeline.reader) == 0) refuse("reader", pipeline.reader);
    if (pipeline.reader.ends_with("WithReorient")) pipeline.storedAs = "RAS";
    if (const std::string name = configuration.value("preprocessor_name", "DefaultPreprocessor");
        name != "DefaultPreprocessor")
        refuse("preprocessor", name);
    if (const std::string name = plans.value("label_manager", "LabelManager"); name != "LabelManager")
        refuse("label manager", name);
    for (int axis = 0; axis < 3; ++axis)
        pipeline.transposition[axis] = wholeNumberIn(plans.at("transpose_forward").at(axis));

    const Json& spacing = configuration.at("spacing");
    for (int axis = 0; axis < (pipeline.flat ? 2 : 3); ++axis)
        plan.spacingMm[axis] = spacing.at(spacing.size() - 1 - axis);
    const std::optional<Resampling> images = resamplingOf(configuration, "data"),
                                    logits = resamplingOf(configuration, "probabilities");
    pipeline.resamples = images && logits;
    pipeline.images = images.value_or(pipeline.images);
    pipeline.logits = logits.value_or(pipeline.logits);
    plan.keepsSpacing = !pipeline.resamples;
    plan.needsSpacing = pipeline.resamples;

    const char* newer = "foreground_intensity_properties_per_channel";
    for (int index = 0; index < plan.architecture.imageInputs; ++index) {
        Normalisation& channel =
            pipeline.channels.emplace_back(configuration.at("normalization_schemes").at(index).get<std::string>());
        channel.withinMask = configuration.at("use_mask_for_norm").at(index) == true;
        if (channel.scheme != "CTNormalization") continue;
        const Json& found = plans.at(plans.contains(newer) ? newer : "foreground_intensity_properties_by_modality")
                                .at(std::to_string(index));
        channel = {channel.scheme,
                   false,
                   found.at("mean"),
                   found.at("std"),
                   found.at("percentile_00_5"),
                   found.at("percentile_99_5")};
    }
}

Json plansFor(const Plan& plan, const Pipeline& pipeline, const std::string& configuration) {
    Json own{{"data_identifier", "nnUNetPlans_" + configuration},
             {"preprocessor_name", "DefaultPreprocessor"},
             {"batch_size", 2},
             {"batch_dice", false},
             {"patch_size", listOf(Triple{plan.patch.z, plan.patch.y, plan.patch.x}, pipeline.flat)},
             {"spacing", listOf(std::array{plan.spacingMm[2], plan.spacingMm[1], plan.spacingMm[0]}, pipeline.flat)},
             {"architecture", describeArchitecture(plan.architecture, pipeline.flat)}};
    addResampling(own, "data", pipeline.images, pipeline.resamples);
    addResampling(own, "seg", pipeline.logits, pipeline.resamples);
    addResampling(own, "probabilities", pipeline.logits, pipeline.resamples);
    Json intensities = Json::object();
    for (const Normalisation& channel : pipeline.channels) {
        own["normalization_schemes"].push_back(channel.scheme);
        own["use_mask_for_norm"].push_back(channel.withinMask);
        const std::string key = std::to_string(intensities.size());
        intensities[key] = {{"mean", channel.mean},
                            {"std", channel.deviation},
                            {"percentile_00_5", channel.low},
                            {"percentile_99_5", channel.high}};
    }
    Triple backward{};
    for (int axis = 0; axis < 3; ++axis) backward[pipeline.transposition[axis]] = axis;
    return {{"dataset_name", "Dataset000_Limn"},
            {"plans_name", "nnUNetPlans"},
            {"image_reader_writer", pipeline.reader},
            {"transpose_forward", pipeline.transposition},
            {"transpose_backward", backward},
            {"label_manager", "LabelManager"},
            {"foreground_intensity_properties_per_channel", intensities},
            {"configurations", {{configuration, own}}}};
}

}  // namespace limn::learn::nnunet
