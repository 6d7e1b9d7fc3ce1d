#include <algorithm>
#include <format>
#include <regex>

#include "engine/core/Error.h"
#include "engine/learn/families/monai/deepedit/DeepEdit.h"
#include "engine/learn/families/monai/exchange/Bundle.h"

namespace limn::learn {
namespace {

// One transform and its arguments.
class Step {
public:
    Step(const BundleConfig& config, BundleConfig::Component component)
        : config_(config), component_(std::move(component)) {}

    /// In any of MONAI's spellings.
    [[nodiscard]] bool is(std::initializer_list<std::string> transforms) const {
        const std::string& own = component_.name;
        return std::ranges::any_of(transforms, [&](const std::string& name) {
            return own == name || own == name + 'd' || own == name + 'D' || own == name + "Dict";
        });
    }
    [[nodiscard]] const std::string& name() const { return component_.name; }
    [[nodiscard]] bool has(const char* key) const { return component_.settings->contains(key); }
    [[nodiscard]] const Json& operator[](const char* key) const { return config_.field(*component_.settings, key); }
    [[nodiscard]] bool flag(const char* key) const { return !(*this)[key].is_null() && (*this)[key].get<bool>(); }
    [[nodiscard]] float number(const char* key, float otherwise) const {
        return has(key) ? (*this)[key].get<float>() : otherwise;
    }
    /// Of an argument with a value for each key, the image's, which comes first.
    [[nodiscard]] std::string firstOf(const char* key) const {
        const Json& value = (*this)[key];
        const Json& first = value.is_array() && !value.empty() ? value.front() : value;
        return first.is_string() ? first.get<std::string>() : "";
    }

    /// It moves the data about, or changes its type, and leaves the values alone.
    [[nodiscard]] bool onlyCarries() const {
        return is({"LoadImage", "SaveImage", "EnsureChannelFirst", "AddChannel", "AsChannelFirst", "EnsureType",
                   "CastToType", "ToTensor", "ToNumpy", "ToDevice", "ToMetaTensor", "FromMetaTensor", "SelectItems",
                   "CopyItems", "DeleteItems", "Identity", "DataStats"});
    }

    void require(bool applies, std::string_view how = "") const {
        if (!applies)
            throw Error(std::format(R"(has the transform {}, which Limn cannot apply{}. If the model does as well )"
                                    R"(without it, give it "_disabled_": true there.)",
                                    name(), how));
    }
    /// An expression could go either way.
    void requireEnabled() const {
        const Json& disabled = (*this)["_disabled_"];
        require(!disabled.is_string() || !disabled.get<std::string>().starts_with('$'),
                " only when some Python says so");
    }

private:
    const BundleConfig& config_;
    BundleConfig::Component component_;
};

constexpr std::string_view withThoseArguments = " with those arguments", afterTheOthers = " after those before it";

class TransformReader {
public:
    TransformReader(const BundleConfig& config, const ImportSettings& given, BundleSettings& settings)
        : config_(config), given_(given), settings_(settings) {}

    void readBefore(const Step& step) {
        if (step["keys"] == "label" || step["keys"] == Json::array({"label"})) return;
        if (step.onlyCarries())
            return step.require(step.firstOf("dtype").find("int") == std::string::npos, withThoseArguments);
        if (step.is({"ScaleIntensityRange", "NormalizeIntensity", "ScaleIntensity"}))
            return readUnless(given_.intensity.has_value(), "--window or --intensity", step,
                              &TransformReader::readIntensity);
        if (step.is({"Spacing", "Resize"}))
            return readUnless(given_.resizes.has_value(), "--spacing or --resize", step,
                              &TransformReader::readSampling);
        if (step.is({"Orientation"})) {
            oriented_ = true;
            if (step["axcodes"] != "RAS")
                throw Error("orients scans as " + step["axcodes"].dump() + ", and Limn can give a network only RAS.");
            return;
        }
        // The DeepEdit bundle has a script of its own to orient its clicks.
        step.require(step.is({"AddGuidanceFromPointsDeepEdit", "ResizeGuidanceMultipleLabelDeepEdit",
                              "AddGuidanceSignalDeepEdit", "DiscardAddGuidance"}) ||
                     step.name().ends_with("OrientationGuidanceMultipleLabelDeepEditd"));
        step.require(!step.has("sigma") || step["sigma"] == 3, withThoseArguments);
        settings_.prompts = &deepEditPrompts;
    }

    void readAfter(const Step& step) {
        if (step.onlyCarries() || step.is({"Invert", "SqueezeDim"})) return;
        step.requireEnabled();
        if (step.is({"Activations"})) {
            step.require(step["other"].is_null(), withThoseArguments);
            settings_.sigmoid = step["sigmoid"] == true;
        } else if (step.is({"AsDiscrete"})) {
            const double even = settings_.sigmoid.has_value() ? 0.5 : 0;  // With no activation, they are logits.
            step.require(step["threshold"].is_null() || step["threshold"] == even || step["argmax"] == true,
                         withThoseArguments);
        } else {
            step.require(step.is({"Lambda"}));
            readOutputValues(step);
        }
    }

    void finish(ImportNotes& notes) const {
        if (!settings_.intensity && !given_.intensity)
            throw Error(
                "gives its network a scan's own values, which Limn cannot (--window or --intensity says how, if its "
                "scans were normalised beforehand).");
        settings_.keepsSpacing = !resampled_;
        if (oriented_) return;
        static const std::regex side("(^|[^a-z])(left|right)($|[^a-z])", std::regex::icase);
        for (const Label& label : given_.labels.empty() ? settings_.labels : given_.labels)
            if (std::regex_search(label.name, side))
                throw Error(std::format(R"(does not orient its scans, so "{}" could land on the wrong side. If it was )"
                                        R"(trained on RAS scans, give it an Orientationd with "axcodes": "RAS".)",
                                        label.name));
        notes.emplace_back("The bundle does not orient its scans. They are given to it as RAS; check a result.");
    }

private:
    void readUnless(bool overridden, std::string_view flags, const Step& step,
                    void (TransformReader::*read)(const Step&)) try {
        if (overridden) return;
        step.requireEnabled();
        (this->*read)(step);
    } catch (const Json::exception&) {
        throw Error(std::format("has the transform {}, whose arguments are not plain values ({} gives them).",
                                step.name(), flags));
    }

    void readIntensity(const Step& step) {
        const bool first = !settings_.intensity;
        if (step.is({"ScaleIntensityRange"})) {
            step.require(first, afterTheOthers);
            setWindow(step["a_min"], step["a_max"], step.flag("clip"));
            if (!step["b_max"].is_null()) settings_.windowBecomes = {step["b_min"], step["b_max"]};
        } else if (step.is({"ScaleIntensity"})) {
            step.require(step["factor"].is_null(), withThoseArguments);
            settings_.rescaling = {step.number("minv", 0), step.number("maxv", 1), resampled_};
            // Any linear rule will do before it.
            if (first) settings_.intensity = Intensity::PerScan;
            settings_.normalisesTogether |= !step.flag("channel_wise");
        } else if (!step["subtrahend"].is_null() || !step["divisor"].is_null()) {
            step.require(first, afterTheOthers);
            step.require(!step.flag("nonzero") && !step["subtrahend"].is_null() && !step["divisor"].is_null(),
                         withThoseArguments);
            const float mean = step["subtrahend"], deviation = step["divisor"];
            setWindow(mean, mean + deviation, false);
        } else {
            // A z-score undoes whatever was linear.
            const bool linear = settings_.intensity == Intensity::PerScan || (settings_.window && !settings_.clips);
            step.require(first || (linear && !step.flag("nonzero")), afterTheOthers);
            settings_.intensity = step.flag("nonzero") ? Intensity::Nonzero : Intensity::PerScan;
            settings_.rescaling.reset();
            settings_.normalisesTogether = !step.flag("channel_wise");
        }
    }

    void setWindow(float low, float high, bool clips) {
        settings_.intensity = Intensity::Window;
        settings_.window = {low, high};
        settings_.clips = clips;
    }

    void readSampling(const Step& step) {
        const std::string mode = step.firstOf("mode");
        if (step.is({"Spacing"})) {
            step.require(!resampled_, afterTheOthers);
            step.require(step["mode"].is_null() || mode.ends_with("linear"), withThoseArguments);
            settings_.spacingMm = config_.three<double>(step["pixdim"]);
        } else {
            step.require((step["mode"].is_null() || mode == "area") && step["size_mode"] != "longest" &&
                             !step.flag("anti_aliasing"),
                         withThoseArguments);
            settings_.resizes = true;
            settings_.patch = config_.three<int>(step["spatial_size"]);
        }
        resampled_ = true;
    }

    // The one use of Lambda that is known: `torch.where(x[[2]] > 0, 4, torch.where(...))` makes a label map of regions.
    void readOutputValues(const Step& step) {
        static const std::regex choice(R"(torch\.where\(x\[\[(\d)\]\]>0,([1-9]\d{0,3}),)");
        constexpr std::string_view start = "$lambdax:";
        std::string rest = step.firstOf("func");
        std::erase(rest, ' ');
        step.require(rest.starts_with(start) && settings_.outputValues.empty());
        rest.erase(0, start.size());
        for (std::smatch found; std::regex_search(rest, found, choice, std::regex_constants::match_continuous);
             rest = found.suffix())
            settings_.outputValues.emplace_back(std::stoi(found[1]), static_cast<LabelValue>(std::stoi(found[2])));
        step.require(!settings_.outputValues.empty() && rest == '0' + std::string(settings_.outputValues.size(), ')'));
    }

    const BundleConfig& config_;
    const ImportSettings& given_;
    BundleSettings& settings_;
    bool oriented_ = false, resampled_ = false;
};

}  // namespace

void readTransforms(const BundleConfig& config, const ImportSettings& given, BundleSettings& settings,
                    ImportNotes& notes) {
    TransformReader reader(config, given, settings);
    for (const BundleConfig::Component& step : config.preprocessing()) reader.readBefore({config, step});
    for (const BundleConfig::Component& step : config.postprocessing()) reader.readAfter({config, step});
    reader.finish(notes);
}

}  // namespace limn::learn
