#include "engine/io/segmentation/Masks.h"

#include <algorithm>
#include <cstring>
#include <format>
#include <set>
#include <span>
#include <vector>

#include "engine/core/Text.h"
#include "engine/core/platform/AtomicFile.h"
#include "engine/io/file/Failures.h"
#include "engine/io/file/Limits.h"
#include "engine/io/segmentation/LabelMaps.h"
#include "engine/io/volume/VolumeFiles.h"

namespace limn::io {
namespace {

constexpr std::string_view separators = " _-.", digits = "0123456789";

struct Word {
    std::string key;
    std::string_view text;  ///< Within the name.
    bool operator==(const Word& other) const { return key == other.key; }
};

std::vector<Word> wordsIn(std::string_view name) {
    std::vector<Word> words;
    for (std::size_t at = name.find_first_not_of(separators); at != std::string_view::npos;) {
        const std::size_t end = name.find_first_of(separators, at);
        words.push_back({nameKey(name.substr(at, end - at)), name.substr(at, end - at)});
        if (words.back().key == "tumour") words.back().key = "tumor";
        at = name.find_first_not_of(separators, end);
    }
    return words;
}

/// LeftKidney is two words.
std::set<std::string> keysIn(std::string_view text) {
    std::string spaced;
    for (const char letter : text) {
        if (letter >= 'A' && letter <= 'Z' && !spaced.empty() && spaced.back() >= 'a' && spaced.back() <= 'z')
            spaced += ' ';
        spaced += letter;
    }
    std::set<std::string> keys;
    for (const Word& word : wordsIn(spaced)) keys.insert(word.key);
    return keys;
}

/// Also with a number after it, or in the plural.
bool isAmong(const std::set<std::string>& known, const std::string& word) {
    const std::string stem = word.substr(0, word.find_last_not_of(digits) + 1);
    return known.contains(stem) || (stem.ends_with('s') && known.contains(stem.substr(0, stem.size() - 1)));
}

bool isAnatomy(const std::string& word) {
    static const auto known = keysIn(
        "adrenal airway amygdala aneurysm aorta arteries artery atrium autochthon bladder body bone bowel brachial "
        "brain brainstem breast bronchi bronchus cancer carotid cartilage cerebellum cervix chiasm clavicle clavicula "
        "cochlea colon cord cortex csf ctv ctvn ctvp cyst duodenum edema esophagus eye fat femur gallbladder gland "
        "gluteus gtv gtvn gtvp haemorrhage heart hemorrhage hip hippocampus humerus iliac iliopsoas infarct intestine "
        "itv ivc kidney larynx lens lesion liver lobe lung lymph mandible meniscus metastases metastasis muscle "
        "myocardium necrosis nerve nodule oedema oesophagus ovary pancreas parotid patella pelvis pharynx pituitary "
        "prostate psoas ptv rectum rib sacrum scapula skin skull spinalcord spine spleen sternum stomach submandibular "
        "teeth thalamus thyroid tibia tooth trachea tumor ureter urethra uterus vein vena ventricle vertebra vertebrae "
        "vessel "
        "abscess appendage appendix ascites atrial brachiocephalic calcification canal cartilages caudate cavity "
        "cerebrum diaphragm disc effusion embolism femoral fibula fracture glnd glottis haematoma hematoma ileum "
        "jejunum lacrimal lip lv maxilla node nrv oral pallidum pericardium placenta plaque pleura plexus pneumothorax "
        "polyp pons putamen retina rv sigmoid sinus stroke tendon testis thrombus thymus tongue ulna vagina valve "
        "vesicle xiphoid "
        "blase darm gehirn herz leber lunge läsion magen milz niere pankreas prostata "
        "cerveau coeur cœur estomac foie lésion pancréas poumon rein tumeur vessie "
        "bazo cerebro corazón estómago hígado higado pulmón pulmon riñón vejiga "
        "cervello cuore fegato milza polmone rene tumore vescica "
        "лёгкое мозг опухоль печень почка селезёнка сердце 心脏 肝 肝脏 肺 肾 肾脏 肿瘤 胰腺 脾 脾脏");
    return isAmong(known, word);
}

bool isVersion(const std::string& word) {
    static const auto known = keysIn(
        "annotator auto backup consensus copy corrected draft drawn edited expert final manual new observer old orig "
        "original output pred prediction proposal rater reader result saved truth v version");
    return word != "v" && isAmong(known, word);  // Without a number it is a numeral, as in cranial_nerve_V.
}

bool hasDigit(const Word& word) { return word.key.find_first_of(digits) != std::string::npos; }

std::span<const Word> withoutLabelWords(std::span<const Word> words) {
    while (!words.empty() && saysLabel(words.front().key)) words = words.subspan(1);
    while (!words.empty() && saysLabel(words.back().key)) words = words.first(words.size() - 1);
    return words;
}

// A start that both share is the case's if it is all of the case's name, or holds its number.
std::span<const Word> withoutCase(std::span<const Word> words, const std::string& caseName) {
    std::vector<Word> id = wordsIn(caseName);
    std::erase_if(id, [](const Word& word) { return saysImage(word.key); });
    const std::size_t shared = std::ranges::mismatch(words, id).in1 - words.begin();
    if (shared == id.size() || std::ranges::any_of(words.first(shared), hasDigit))
        return withoutLabelWords(words.subspan(shared));
    const bool bareNumber = id.size() == 1 && id[0].key.find_first_not_of(digits) == std::string::npos;
    if (!bareNumber && words.size() >= id.size() && std::ranges::equal(words.last(id.size()), id))
        return withoutLabelWords(words.first(words.size() - id.size()));
    return words;
}

}  // namespace

namespace fs = std::filesystem;

std::vector<NamedMask> masksIn(const fs::path& folder, const fs::path& image) {
    std::vector<NamedMask> masks;
    for (const fs::path& file : volumesIn(folder)) {
        if (std::error_code absent; fs::equivalent(file, image, absent)) continue;
        const std::string subject = subjectOf(file, image);
        masks.push_back({subject.empty() ? caseIdOf(file) : subject, file});
    }
    checkLabelCount(folder, masks.size());
    return masks;
}

bool isMask(const fs::path& file) try { return valuesIn(readLabelsAsStored(file)).size() <= 1; } catch (const Error&) {
    return false;
}

Segmentation readMasks(const std::vector<NamedMask>& masks, const Grid* onto,
                       const std::function<LabelMap(const fs::path&)>& read) {
    Segmentation all;
    for (const NamedMask& one : masks) {
        const LabelMap mask = read(one.file);
        if (&one == masks.data()) all.grid = onto == nullptr ? mask.grid : *onto;
        if (const std::vector<LabelValue> values = valuesIn(mask); values.size() > 1)
            throw Error(one.file, std::format(R"(holds the values {} and {}, so it is no mask of "{}" alone. )"
                                              "Move it away from the masks.",
                                              values[0], values[1], one.name));
        Segmentation own = namingFile(one.file, [&] { return placedOn(segmentsOf(mask, {}), all.grid); });
        for (const std::string& note : own.notes) all.notes.push_back(one.file.filename().string() + ": " + note);
        for (Segment& segment : own.segments)
            all.segments.push_back({.name = one.name, .voxels = std::move(segment.voxels)});
    }
    return all;
}

void writeMasks(const fs::path& folder, const Segmentation& segmentation, const Image& like) {
    std::error_code absent;
    if (fs::exists(folder, absent) && !(fs::is_directory(folder, absent) && fs::remove(folder, absent)))
        throw Error(folder, "exists and is no empty folder. Name a new one.");
    writeAtomically(folder, [&](const fs::path& temporary) {
        LabelMap mask(segmentation.grid);
        std::set<std::string> taken;
        for (const Segment& segment : segmentation.segments) {
            if (segment.voxels.empty()) continue;
            std::string name = segment.name;
            std::ranges::replace_if(
                name,
                [](unsigned char letter) { return letter < ' ' || std::strchr(R"(/\:*?"<>|)", letter) != nullptr; },
                '_');
            if (name.starts_with('.') || name.starts_with('-')) name.insert(0, "_");
            while (!taken.insert(lowerCase(name)).second) name += '+';
            paint(mask, segment.voxels, 1);
            writeLabelMap(temporary / (name + ".nii.gz"), mask, {{segment.name, 1, segment.colour}}, like);
            paint(mask, segment.voxels, 0);
        }
        if (taken.empty()) throw Error(folder, "was not written: no label has a voxel.");
    });
}

bool saysLabel(const std::string& word) {
    static const auto known =
        keysIn("gt label labelmap labels lbl mask masks msk seg segm segs segmentation segmentations");
    return known.contains(word);
}

bool saysImage(const std::string& word) {
    static const auto known = keysIn("image images imaging img imgs scan scans vol volume volumes");
    return known.contains(word);
}

std::string subjectOf(const std::filesystem::path& mask, const std::filesystem::path& image) {
    const std::string name = caseIdOf(mask), folder = image.parent_path().filename();
    std::string id = caseIdOf(image);
    if (id.ends_with("_0000")) id.resize(id.size() - 5);
    const std::vector<Word> all = wordsIn(name);
    std::span<const Word> words = withoutCase(withoutLabelWords(all), id);
    if (folder.find_first_of(digits) != std::string::npos) words = withoutCase(words, folder);
    return words.empty() ? std::string() : std::string(words.front().text.begin(), words.back().text.end());
}

bool namesAnatomy(std::string_view subject) { return std::ranges::any_of(keysIn(subject), isAnatomy); }

bool namesVersion(std::string_view subject) { return std::ranges::any_of(keysIn(subject), isVersion); }

const Label* labelNamedBy(std::string_view subject, const LabelScheme& scheme) {
    if (const Label* same = findLabel(scheme, subject)) return same;
    const auto labelOf = [&](const std::set<std::string>& keys) {
        const auto found = std::ranges::find_if(scheme, [&](const Label& label) { return keysIn(label.name) == keys; });
        return found == scheme.end() ? nullptr : &*found;
    };
    if (const Label* reordered = labelOf(keysIn(subject))) return reordered;
    std::set<std::string> keys;
    for (const Word& word : wordsIn(subject)) {
        if (isVersion(word.key) || saysLabel(word.key)) continue;
        keys.insert(word.key);
        if (hasDigit(word) && std::ranges::none_of(keys, isAnatomy)) keys.clear();  // So far it was a case's name.
    }
    return labelOf(keys);
}

}  // namespace limn::io
