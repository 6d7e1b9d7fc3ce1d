#include "engine/core/volume/ChannelNames.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <set>
#include <vector>

#include "engine/core/volume/NameKey.h"

namespace limn {
namespace {

struct KnownChannel {
    std::string_view modality;
    std::string_view spellings;  ///< Each between spaces.
};

constexpr std::array<KnownChannel, 11> knownChannels{{{"MR", " t1 t1w t1n t1weighted "},
                                                      {"MR", " t1gd t1ce t1c t1wce t1wgd t1post "},
                                                      {"MR", " t2 t2w t2weighted "},
                                                      {"MR", " flair fla t2f t2flair t2wflair "},
                                                      {"MR", " adc "},
                                                      {"MR", " dwi "},
                                                      {"MR", " pd pdw "},
                                                      {"CT", " ct cta cect ncct cbct ctres "},
                                                      {"PT", " pet pt suv "},
                                                      {"NM", " spect nm "},
                                                      {"US", " us ultrasound "}}};
constexpr std::string_view anyMr = " mr mri ";
constexpr std::string_view anyChannel = " zscore nonorm rescaleto01 rgbto01 image img channel ch modality unknown ";

bool isSpelledIn(std::string_view spellings, const std::string& word) {
    return spellings.find(' ' + word + ' ') != std::string_view::npos;
}

// Bytes beyond ASCII count as letters.
std::vector<std::string> wordsOfChannel(std::string_view name) {
    std::vector<std::string> words(1);
    for (const unsigned char letter : nameKey(name))
        if (letter >= 0x80 || std::isalnum(letter) != 0)
            words.back() += static_cast<char>(letter);
        else if (!words.back().empty())
            words.emplace_back();
    return words;
}

// "MRI T2" is "t2".
std::string joinedWithoutMr(std::string_view name) {
    std::string joined;
    for (const std::string& word : wordsOfChannel(name))
        if (!isSpelledIn(anyMr, word)) joined += word;
    return joined;
}

const KnownChannel* channelSpelled(const std::string& word) {
    const auto* found = std::ranges::find_if(
        knownChannels, [&](const KnownChannel& known) { return isSpelledIn(known.spellings, word); });
    return found == knownChannels.end() ? nullptr : found;
}

}  // namespace

std::string canonicalChannelName(std::string_view name) {
    std::string joined = joinedWithoutMr(name);
    if (const KnownChannel* known = channelSpelled(joined))
        return std::string(known->spellings.substr(1, known->spellings.find(' ', 1) - 1));
    const std::string stem = joined.substr(0, joined.find_last_not_of("0123456789") + 1);
    if (stem.empty() || isSpelledIn(anyChannel, joined) || isSpelledIn(anyChannel, stem)) return {};
    return joined;
}

bool namesASequence(std::string_view name) {
    const KnownChannel* known = channelSpelled(joinedWithoutMr(name));
    return known != nullptr && known->modality == "MR";
}

std::string modalityNamed(std::string_view name) {
    if (const KnownChannel* known = channelSpelled(joinedWithoutMr(name))) return std::string(known->modality);
    std::set<std::string_view> named;
    for (const std::string& word : wordsOfChannel(name))
        if (isSpelledIn(anyMr, word))
            named.insert("MR");
        else if (const KnownChannel* known = channelSpelled(word))
            named.insert(known->modality);
    return named.size() == 1 ? std::string(*named.begin()) : "";
}

}  // namespace limn
