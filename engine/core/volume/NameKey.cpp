#include "engine/core/volume/NameKey.h"

#include <algorithm>
#include <array>
#include <bit>
#include <map>
#include <utility>

// Unicode's case folding and compatibility decomposition, for Latin, Greek, Cyrillic, Armenian, kana and Hangul.
// This layer builds with no library that has them.
//
// The tables are derived from the Unicode Character Database (see UNICODE-LICENSE.txt), as Python's `str.casefold` and
// `unicodedata.decomposition` give it. Each entry is one step, and its result is looked up again. Dashes and quotation
// marks are Limn's own addition. tests/app/test_label_names.py holds every letter to Python's answer.
namespace limn {
namespace {

struct Shifted {
    char32_t first, last, step;
    int by;
};
constexpr auto shiftedLetters = std::to_array<Shifted>(
    {{'A', 'Z', 1, 32},       {0xC0, 0xD6, 1, 32},         {0xD8, 0xDE, 1, 32},    {0x100, 0x12E, 2, 1},
     {0x139, 0x147, 2, 1},    {0x14A, 0x176, 2, 1},        {0x1CB, 0x1DB, 2, 1},   {0x1DE, 0x1EE, 2, 1},
     {0x1F8, 0x21E, 2, 1},    {0x222, 0x232, 2, 1},        {0x246, 0x24E, 2, 1},   {0x391, 0x3A1, 1, 32},
     {0x3A3, 0x3AB, 1, 32},   {0x3D8, 0x3EE, 2, 1},        {0x400, 0x40F, 1, 80},  {0x410, 0x42F, 1, 32},
     {0x460, 0x480, 2, 1},    {0x48A, 0x4BE, 2, 1},        {0x4C1, 0x4CD, 2, 1},   {0x4D0, 0x52E, 2, 1},
     {0x531, 0x556, 1, 48},   {0x1E00, 0x1E94, 2, 1},      {0x1EA0, 0x1EFE, 2, 1}, {0x2080, 0x2089, 1, -8272},
     {0x2160, 0x216F, 1, 16}, {0xFF01, 0xFF5E, 1, -0xFEE0}});

// In each word, the first letter stands for the others.
constexpr std::u32string_view spelledOut =
    U"ªa ²2 ³3 µμ ¹1 ºo Ÿÿ ſs Ɓɓ Ɔɔ Ɖɖ Ɗɗ Ǝǝ Əə Ɛɛ Ɠɠ Ɣɣ Ɩɩ Ɨɨ Ɯɯ Ɲɲ Ɵɵ Ʀʀ Ʃʃ Ʈʈ Ʊʊ Ʋʋ Ʒʒ Ǆǆ Ǉǉ Ǌǌ Ǳǳ Ƕƕ "
    U"Ƿƿ Ƞƞ Ⱥⱥ Ƚƚ Ⱦⱦ Ƀƀ Ʉʉ Ʌʌ Ϳϳ Άά Έέ Ήή Ίί Όό Ύύ Ώώ Ϗϗ ϐβ ϑθ ϒΥ ϕφ ϖπ ϰκ ϱρ ϲς ϴθ ϵε Ϲϲ Ͻͻ Ͼͼ Ͽͽ Ӏӏ ẛṡ "
    U"⁰0 ⁱi ⁴4 ⁵5 ⁶6 ⁷7 ⁸8 ⁹9 ⁺+ ⁻− ⁼= ⁽( ⁾) ⁿn ₊+ ₋− ₌= ₍( ₎) \u2126ω ℨZ \u212Ak \u212Bå ⅰi ⅴv ⅹx ⅼl ⅽc "
    U"ⅾd ⅿm ｡。 ｢「 ｣」 ､、 ･・ ｦヲ ｧァ ｨィ ｩゥ ｪェ ｫォ ｬャ ｭュ ｮョ ｯッ ｰー ｱア ｲイ ｳウ ｴエ ｵオ ｶカ ｷキ "
    U"ｸク ｹケ ｺコ ｻサ ｼシ ｽス ｾセ ｿソ ﾀタ ﾁチ ﾂツ ﾃテ ﾄト ﾅナ ﾆニ ﾇヌ ﾈネ ﾉノ ﾊハ ﾋヒ ﾌフ ﾍヘ ﾎホ ﾏマ ﾐミ "
    U"ﾑム ﾒメ ﾓモ ﾔヤ ﾕユ ﾖヨ ﾗラ ﾘリ ﾙル ﾚレ ﾛロ ﾜワ ﾝン ﾞ\u3099 ﾟ\u309A Ĳĳ Ĵĵ Ķķ Źź Żż Žž Ƃƃ Ƅƅ Ƈƈ Ƌƌ "
    U"Ƒƒ Ƙƙ Ơơ Ƣƣ Ƥƥ Ƨƨ Ƭƭ Ưư Ƴƴ Ƶƶ Ƹƹ Ƽƽ ǅǆ ǈǉ ǲǳ Ǵǵ Ȼȼ Ɂɂ Ͱͱ Ͳͳ Ͷͷ ςσ Ϸϸ Ϻϻ ¼1⁄4 ½1⁄2 ¾3⁄4 ßss ĳij ŀl· "
    U"ŉʼn ǆdž ǉlj ǌnj ǳdz ևեւ ẚaʾ ẞss ⅱii ⅲiii ⅳiv ⅵvi ⅶvii ⅷviii ⅸix ⅺxi ⅻxii ゟより ﬀff ﬁfi ﬂfl ﬃffi "
    U"ﬄffl ﬅſt ﬆst ‐- ‑- ‒- –- —- −- ‘' ’' “\" ”\" ";

// For each accent, pairs of a letter with it and without it.
constexpr auto accentedLetters = std::to_array<std::pair<char32_t, std::u32string_view>>(
    {{0x300, U"àaèeìiòoùuǜüǹnѐеѝиḕēṑōẁwầâằăềêồôờơừưỳy"},
     {0x301, U"áaéeíióoúuýyćcĺlńnŕrśsźzǘüǵgǻåǽæǿøΐϊάαέεήηίιΰϋόούυώωϓϒѓгќкḉçḗēḯïḱkḿmṍõṓōṕpṹũẃwấâắăếêốôớơứư"},
     {0x302, U"âaêeîiôoûuĉcĝgĥhĵjŝsŵwŷyẑzậạệẹộọ"},
     {0x303, U"ãañnõoĩiũuṽvẫâẵăẽeễêỗôỡơữưỹy"},
     {0x304, U"āaēeīiōoūuǖüǟäǡȧǣæǭǫȫöȭõȱȯȳyӣиӯуḡgḹḷṝṛ"},
     {0x306, U"ăaĕeğgĭiŏoŭuйиўуӂжӑаӗеḝȩặạ"},
     {0x307, U"ċcėeġgİIżzȧaȯoḃbḋdḟfḣhṁmṅnṗpṙrṡsṥśṧšṩṣṫtẇwẋxẏy"},
     {0x308, U"äaëeïiöoüuÿyϊιϋυϔϒёеїіӓаӛәӝжӟзӥиӧоӫөӭэӱуӵчӹыḧhṏõṻūẅwẍxẗt"},
     {0x309, U"ảaẩâẳăẻeểêỉiỏoổôởơủuửưỷy"},
     {0x30A, U"åaůuẘwẙy"},
     {0x30B, U"őoűuӳу"},
     {0x30C, U"čcďděeľlňnřršsťtžzǎaǐiǒoǔuǚüǧgǩkǯʒǰjȟh"},
     {0x30F, U"ȁaȅeȉiȍoȑrȕuѷѵ"},
     {0x311, U"ȃaȇeȋiȏoȓrȗu"},
     {0x31B, U"ơoưu"},
     {0x323, U"ḅbḍdḥhḳkḷlṃmṇnṛrṣsṭtṿvẉwẓzạaẹeịiọoợơụuựưỵy"},
     {0x324, U"ṳu"},
     {0x325, U"ḁa"},
     {0x326, U"șsțt"},
     {0x327, U"çcģgķkļlņnŗrşsţtȩeḑdḩh"},
     {0x328, U"ąaęeįiųuǫo"},
     {0x32D, U"ḓdḙeḽlṋnṱtṷu"},
     {0x32E, U"ḫh"},
     {0x330, U"ḛeḭiṵu"},
     {0x331, U"ḇbḏdḵkḻlṉnṟrṯtẕzẖh"},
     {0x3099,
      U"がかぎきぐくげけごこざさじしずすぜせぞそだたぢちづつでてどとばはびひぶふべへぼほゔうゞゝガカギキグク"
      U"ゲケゴコザサジシズスゼセゾソダタヂチヅツデテドトバハビヒブフベヘボホヴウヷワヸヰヹヱヺヲヾヽ"},
     {0x309A, U"ぱはぴひぷふぺへぽほパハピヒプフペヘポホ"}});

const std::map<char32_t, std::u32string>& simplerForms() {
    static const auto forms = [] {
        std::map<char32_t, std::u32string> all;
        for (const auto& [first, last, step, by] : shiftedLetters)
            for (char32_t letter = first; letter <= last; letter += step)
                all[letter] = {static_cast<char32_t>(letter + by)};
        for (std::size_t at = 0; at < spelledOut.size(); at = spelledOut.find(' ', at) + 1)
            all[spelledOut[at]] = spelledOut.substr(at + 1, spelledOut.find(' ', at) - at - 1);
        for (const auto& [accent, pairs] : accentedLetters)
            for (std::size_t at = 0; at < pairs.size(); at += 2) all[pairs[at]] = {pairs[at + 1], accent};
        return all;
    }();
    return forms;
}

bool isWithin(char32_t letter, char32_t first, char32_t last) { return letter >= first && letter <= last; }

bool readsAsSpace(char32_t letter) {
    return isWithin(letter, '\t', '\r') || isWithin(letter, 0x2000, 0x200A) ||
           std::u32string_view(U" _\u00A0\u202F\u205F\u3000").find(letter) != std::u32string_view::npos;
}

bool isInvisible(char32_t letter) {
    return isWithin(letter, 0x200B, 0x200F) || isWithin(letter, 0x202A, 0x202E) || letter == 0xAD || letter == 0x2060 ||
           letter == 0xFEFF;
}

void appendFolded(std::u32string& key, char32_t letter) {
    constexpr char32_t firstSyllable = 0xAC00, lastSyllable = 0xD7A3, vowels = 21, finals = 28;
    if (const auto simpler = simplerForms().find(letter); simpler != simplerForms().end()) {
        for (const char32_t part : simpler->second) appendFolded(key, part);
    } else if (isWithin(letter, firstSyllable, lastSyllable)) {
        const char32_t syllable = letter - firstSyllable;
        key += {0x1100 + syllable / finals / vowels, 0x1161 + syllable / finals % vowels};
        if (syllable % finals != 0) key += static_cast<char32_t>(0x11A7 + syllable % finals);
    } else if (readsAsSpace(letter)) {
        if (!key.empty() && key.back() != ' ') key += ' ';
    } else if (!isInvisible(letter)) {
        auto place = key.end();  // A letter's accents may come in any order.
        while (letter >= 0x300 && place != key.begin() && isWithin(place[-1], letter + 1, 0x36F)) --place;
        key.insert(place, letter);
    }
}

char32_t takeLetter(std::string_view& text) {
    const auto byte = [&](std::size_t at) -> char32_t { return static_cast<unsigned char>(text[at]); };
    const std::size_t length = std::countl_one(static_cast<unsigned char>(text[0]));
    bool valid = length >= 2 && length <= std::min<std::size_t>(4, text.size());
    char32_t letter = byte(0) & 0x7FU >> length;
    for (std::size_t at = 1; valid && at < length; ++at) {
        valid = byte(at) >> 6 == 2;
        letter = letter << 6 | (byte(at) & 0x3F);
    }
    if (!valid) letter = byte(0);
    text.remove_prefix(valid ? length : 1);
    return letter;
}

void appendUtf8(std::string& text, char32_t letter) {
    const int more = (letter >= 0x80 ? 1 : 0) + (letter >= 0x800 ? 1 : 0) + (letter >= 0x10000 ? 1 : 0);
    text += static_cast<char>((more == 0 ? 0 : 0xFF80U >> more) | letter >> 6 * more);
    for (int left = more - 1; left >= 0; --left) text += static_cast<char>(0x80 | (letter >> 6 * left & 0x3F));
}

}  // namespace

std::string nameKey(std::string_view name) {
    std::u32string letters;
    while (!name.empty()) appendFolded(letters, takeLetter(name));
    if (letters.ends_with(' ')) letters.pop_back();
    std::string key;
    for (const char32_t letter : letters) appendUtf8(key, letter);
    return key;
}

bool sameName(std::string_view a, std::string_view b) {
    const auto lower = [](char letter) { return isWithin(letter, 'A', 'Z') ? letter - 'A' + 'a' : letter; };
    const auto isPlain = [&](char letter) { return isWithin(lower(letter), 'a', 'z') || isWithin(letter, '0', '9'); };
    const auto [inA, inB] = std::ranges::mismatch(a, b, {}, lower, lower);
    if (inA != a.end() && inB != b.end() && isPlain(*inA) && isPlain(*inB)) return false;  // Spares most names a key.
    return nameKey(a) == nameKey(b);
}

}  // namespace limn
