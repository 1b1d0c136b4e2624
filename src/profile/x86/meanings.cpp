#include "profile/x86/meanings.hpp"

#include <algorithm>
#include <array>
#include <span>

namespace bytelane::profile::x86 {
namespace {

// `names` are patterns for mnemonics, between spaces. A vector mnemonic may also have a v in front.
//   #  b, w, d or q: the width of a lane      %  the same, for the source's lane or an index
//   $  8, 16, 32 or 64: the width in bits     *  ps, pd, ss or sd      ~  any ending
// The first row that matches counts.
struct Row {
  std::string_view names;
  Operation operation;
  std::uint8_t latency_cycles = 1;
  std::uint8_t width = 0;
  std::uint8_t source_width = 0;
  std::uint8_t variant = 0;
};

using enum Operation;

constexpr auto stop_rows = std::to_array<Row>({
    {"syscall sysenter int", system_call},
    {"ud0 ud1 ud2 int1 int3 hlt", trap},
    // Their effects go beyond their listed operands.
    {"std popf~ xlat enter iret~ loop~ jecxz xbegin xend xabort fxrstor~ wrpkru vp2intersect~",
     unbounded},
});

constexpr auto skip_rows = std::to_array<Row>({
    {"ldmxcsr vldmxcsr", load, 4},
    {"fdiv~ fsqrt", nothing, 15},
    {"rdtsc rdtscp", nothing, 30},
});

constexpr auto integer_rows = std::to_array<Row>({
    {"nop endbr64 prefetch~ lfence sfence cld clflush clflushopt clwb cldemote", nothing, 0},
    {"pause mfence", nothing, 40},
    {"mov movzx movnti", move, 0},
    {"movsx movsxd cbw cwde cdqe", move_signed},
    {"cwd cdq cqo", fill_with_sign},
    {"lea", load_address},
    {"cmov~", move_if},
    {"seto setno setb setnb setz setnz setbe setnbe sets setns setp setnp setl setnl setle setnle",
     set_if},
    {"xchg", exchange},
    {"xadd", exchange_add},
    {"cmpxchg", compare_exchange, 3},
    {"push", push, 0},
    {"pop", pop, 0},
    {"leave", leave},
    {"call", call},
    {"ret", return_to_caller},
    {"jmp", jump},
    {"jrcxz", jump_if_rcx_zero},
    {"j~", jump_if},
    {"add", add},
    {"adc", add_carry},
    {"sub cmp", subtract},
    {"sbb", subtract_borrow},
    {"inc", increment},
    {"dec", decrement},
    {"neg", negate},
    {"and test", bit_and},
    {"or", bit_or},
    {"xor", bit_xor},
    {"not", bit_not},
    {"andn", and_not},
    {"imul", multiply, 3},
    {"mul", multiply_wide, 3},
    {"mulx", multiply_flagless, 4},
    {"div", divide, 14},
    {"idiv", divide_signed, 14},
    {"shl", shift_left},
    {"shr", shift_right},
    {"sar", shift_signed},
    {"rol", Operation::rotate_left},
    {"ror", rotate_right},
    {"shlx", shift_left, 1, 0, 0, variant::keeps_flags},
    {"shrx", shift_right, 1, 0, 0, variant::keeps_flags},
    {"sarx", shift_signed, 1, 0, 0, variant::keeps_flags},
    {"rorx", rotate_right, 1, 0, 0, variant::keeps_flags},
});

constexpr auto bit_field_rows = std::to_array<Row>({
    {"shld", shift_left_double, 3},
    {"shrd", shift_right_double, 3},
    {"bt", test_bit},
    {"bts", set_bit},
    {"btr", reset_bit},
    {"btc", flip_bit},
    {"bsf", scan_forward, 3},
    {"bsr", scan_reverse, 3},
    {"tzcnt", trailing_zeros, 2},
    {"lzcnt", leading_zeros, 2},
    {"popcnt", count_ones, 2},
    {"bswap movbe", swap_bytes},
    {"crc32", crc32, 3},
    {"blsi", isolate_lowest},
    {"blsr", reset_lowest},
    {"blsmsk", mask_to_lowest},
    {"bzhi", zero_high},
    {"bextr", extract_field},
    {"pdep", deposit, 3},
    {"pext", gather_bits, 3},
});

constexpr auto mask_rows = std::to_array<Row>({
    {"kmov#", move, 2},
    {"kand#", bit_and},
    {"kandn#", and_not},
    {"kor#", bit_or},
    {"kxor#", bit_xor},
    {"kxnor#", not_xor},
    {"knot#", bit_not},
    {"kadd#", add, 4},
    {"kunpck%#", join, 4},
    {"kshiftl#", shift_left, 4},
    {"kshiftr#", shift_right, 4},
    {"kortest#", test_or},
    {"ktest#", test_and},
});

constexpr auto transfer_rows = std::to_array<Row>({
    {"mova* movu* movdqa$ movdqu$ movntps movntpd", move, 0},
    {"movdqa movdqu lddqu movntdq movntdqa", move, 0, 8},
    {"mov#", move_low, 2},
    {"mov*", move_scalar},
    {"movl*", move_half, 1, 8},
    {"movh*", move_half, 1, 8, 0, variant::upper},
    {"maskmov* pmaskmov#", move_by_signs, 2},
    {"pbroadcast# broadcast* broadcasti$x~ broadcastf$x~", broadcast, 3},
    {"broadcasti128 broadcastf128", broadcast, 3, 8},
    {"pinsr# inserti$x~ insertf$x~", insert, 2},
    {"inserti128 insertf128", insert, 2, 8},
    {"pextr# extract* extracti$x~ extractf$x~", extract, 3},
    {"extracti128 extractf128", extract, 3, 8},
    {"pmovzx%# pmov%#", extend, 3},
    {"pmovsx%#", extend_signed, 3},
    {"pmovmsk# movmsk* pmov#2m", signs_to_bits, 3},
    {"pmovm2#", bits_to_lanes},
    {"pgather%# gather%*", gather, 15},
    {"pscatter%# scatter%*", scatter, 15},
    {"pcompress# compress*", compress, 3},
    {"pexpand# expand*", expand, 3},
    {"zeroupper", zero_upper, 0, 8},
    {"zeroall", zero_all, 0, 8},
});

constexpr auto lane_rows = std::to_array<Row>({
    {"pand", bit_and, 1, 8},
    {"pandn", and_not, 1, 8},
    {"por", bit_or, 1, 8},
    {"pxor", bit_xor, 1, 8},
    {"pand# and*", bit_and},
    {"pandn# andn*", and_not},
    {"por# or*", bit_or},
    {"pxor# xor*", bit_xor},
    {"pternlog#", ternary_logic},
    {"padd#", add},
    {"psub#", subtract},
    {"paddus#", add_saturated},
    {"padds#", add_saturated_signed},
    {"psubus#", subtract_saturated},
    {"psubs#", subtract_saturated_signed},
    {"pmull#", multiply, 5},
    {"pmulhuw", multiply_high, 4, 2},
    {"pmulhw", multiply_high_signed, 4, 2},
    {"pmulhrsw", multiply_rounded, 4, 2},
    {"pmuludq", multiply_wide, 4, 8},
    {"pmuldq", multiply_wide_signed, 4, 8},
    {"pmaddwd", multiply_add_words, 4, 4},
    {"pmaddubsw", multiply_add_bytes, 4, 2},
    {"psadbw", sum_differences, 3, 8},
    {"pminu#", minimum},
    {"pmins#", minimum_signed},
    {"pmaxu#", maximum},
    {"pmaxs#", maximum_signed},
    {"pavg#", average},
    {"pabs#", absolute},
    {"psign#", copy_sign},
    {"popcnt#", count_ones, 3},
    {"plzcnt#", leading_zeros, 4},
    {"psll#", shift_left},
    {"psrl#", shift_right},
    {"psra#", shift_signed},
    {"psllv#", shift_left, 1, 0, 0, variant::by_lane},
    {"psrlv#", shift_right, 1, 0, 0, variant::by_lane},
    {"psrav#", shift_signed, 1, 0, 0, variant::by_lane},
    {"prol# prolv#", Operation::rotate_left, 1, 0, 0, variant::by_lane},
    {"pror# prorv#", rotate_right, 1, 0, 0, variant::by_lane},
    {"pcmpeq#", compare, 1, 0, 0, variant::equal},
    {"pcmpgt#", compare_signed, 1, 0, 0, variant::greater},
    {"pcmpu#", compare, 3},
    {"pcmp#", compare_signed, 3},
    {"ptestm#", test_lanes, 3, 0, 0, variant::greater},
    {"ptestnm#", test_lanes, 3, 0, 0, variant::equal},
    {"ptest", test_and, 3, 8},
    {"test*", test_signs, 3},
    {"packuswb", pack, 1, 1},
    {"packusdw", pack, 1, 2},
    {"packsswb", pack_signed, 1, 1},
    {"packssdw", pack_signed, 1, 2},
});

constexpr auto shuffle_rows = std::to_array<Row>({
    {"punpckl#~ unpckl*", unpack_low},
    {"punpckh#~ unpckh*", unpack_high},
    {"movlhps", unpack_low, 1, 8},
    {"movhlps", high_to_low, 1, 8},
    {"movddup", duplicate_even, 1, 8},
    {"movsldup", duplicate_even, 1, 4},
    {"movshdup", duplicate_odd, 1, 4},
    {"pshufb", bytes_by_index, 1, 1},
    {"pshufd", within_blocks, 1, 4},
    {"permil*", within_blocks},
    {"pshuflw", low_words, 1, 2},
    {"pshufhw", high_words, 1, 2},
    {"shuf*", from_both},
    {"perm# perm*", permute, 3},
    {"permi2# permi2*", permute_over_index, 3},
    {"permt2# permt2*", permute_over_table, 3},
    {"perm2i128 perm2f128", halves, 3, 8},
    {"shufi$x~ shuff$x~", blocks, 3},
    {"palignr", align_blocks, 1, 1},
    {"align#", align, 3},
    {"pslldq", bytes_left, 1, 1},
    {"psrldq", bytes_right, 1, 1},
    {"pblend# blend*", blend},
    {"pblendv# blendv*", blend_by_signs, 2},
    {"pblendm# blendm*", blend_by_mask},
    {"insertps", insert_single, 1, 4},
});

constexpr std::uint8_t negates_both = variant::negates_product | variant::negates_addend;

// A conversion's scalar forms, and the width of a general register, show in the operands.
constexpr auto floating_rows = std::to_array<Row>({
    {"add*", add, 3},
    {"sub*", subtract, 3},
    {"mul*", multiply, 4},
    {"div*", divide, 13},
    {"min*", minimum, 2},
    {"max*", maximum, 2},
    {"sqrt*", square_root, 18},
    {"round* rndscale*", Operation::round, 6},
    {"cmp*", compare, 3},
    {"comi* ucomi*", compare_to_flags, 3},
    {"fmadd132*", fused_132, 4},
    {"fmadd213*", fused_213, 4},
    {"fmadd231*", fused_231, 4},
    {"fmsub132*", fused_132, 4, 0, 0, variant::negates_addend},
    {"fmsub213*", fused_213, 4, 0, 0, variant::negates_addend},
    {"fmsub231*", fused_231, 4, 0, 0, variant::negates_addend},
    {"fnmadd132*", fused_132, 4, 0, 0, variant::negates_product},
    {"fnmadd213*", fused_213, 4, 0, 0, variant::negates_product},
    {"fnmadd231*", fused_231, 4, 0, 0, variant::negates_product},
    {"fnmsub132*", fused_132, 4, 0, 0, negates_both},
    {"fnmsub213*", fused_213, 4, 0, 0, negates_both},
    {"fnmsub231*", fused_231, 4, 0, 0, negates_both},
    {"cvtps2* cvtss2*", float_to_float, 4, 0, 4},
    {"cvtpd2* cvtsd2*", float_to_float, 4, 0, 8},
    {"cvt%q2* cvtsi2*", signed_to_float, 4},
    {"cvtu%q2* cvtusi2*", unsigned_to_float, 4},
    {"cvtps2#q cvtss2si", float_to_signed, 5, 0, 4},
    {"cvtpd2#q cvtsd2si", float_to_signed, 5, 0, 8},
    {"cvttps2#q cvttss2si", truncate_to_signed, 5, 0, 4},
    {"cvttpd2#q cvttsd2si", truncate_to_signed, 5, 0, 8},
    {"cvttps2u#q cvttss2usi", truncate_to_unsigned, 5, 0, 4},
    {"cvttpd2u#q cvttsd2usi", truncate_to_unsigned, 5, 0, 8},
});

struct UnitRows {
  Unit unit;
  std::span<const Row> rows;
};

constexpr auto rows_by_unit = std::to_array<UnitRows>({
    {Unit::stop, stop_rows},
    {Unit::skip, skip_rows},
    {Unit::integer, integer_rows},
    {Unit::bit_field, bit_field_rows},
    {Unit::mask, mask_rows},
    {Unit::transfer, transfer_rows},
    {Unit::lanes, lane_rows},
    {Unit::shuffle, shuffle_rows},
    {Unit::floating, floating_rows},
});

// Takes one of four spellings off the front of the name, and returns its width, or 0.
std::uint8_t take_width(std::string_view& name, const std::array<std::string_view, 4>& spellings,
                        const std::array<std::uint8_t, 4>& widths = {1, 2, 4, 8}) {
  for (std::size_t i = 0; i < spellings.size(); ++i) {
    if (!name.starts_with(spellings[i])) continue;
    name.remove_prefix(spellings[i].size());
    return widths[i];
  }
  return 0;
}

bool matches(std::string_view pattern, std::string_view name, Meaning& meaning) {
  for (const char symbol : pattern) {
    if (symbol == '~') return true;
    if (name.empty()) return false;
    std::uint8_t& width = symbol == '%' ? meaning.source_width : meaning.width;
    std::uint8_t spelled = 0;
    if (symbol == name.front()) {
      name.remove_prefix(1);
      continue;
    }
    if (symbol == '#' || symbol == '%') spelled = take_width(name, {"b", "w", "d", "q"});
    if (symbol == '$') spelled = take_width(name, {"8", "16", "32", "64"});
    if (symbol == '*') {
      meaning.is_scalar = name.front() == 's';
      spelled = take_width(name, {"ps", "pd", "ss", "sd"}, {4, 8, 4, 8});
    }
    if (spelled == 0) return false;
    if (width == 0) width = spelled;
  }
  return name.empty();
}

}  // namespace

Meaning meaning_of(std::string_view mnemonic) {
  for (const auto& [unit, rows] : rows_by_unit) {
    std::string_view name = mnemonic;
    if (unit >= Unit::transfer && name.starts_with('v')) name.remove_prefix(1);
    for (const Row& row : rows) {
      for (std::string_view rest = row.names; !rest.empty();) {
        const std::size_t length = std::min(rest.find(' '), rest.size());
        Meaning meaning{unit,        row.operation, row.latency_cycles,
                        row.variant, row.width,     row.source_width};
        if (matches({rest.begin(), rest.begin() + length}, name, meaning)) return meaning;
        rest.remove_prefix(std::min(length + 1, rest.size()));
      }
    }
  }
  return {Unit::skip, nothing, 4};
}

}  // namespace bytelane::profile::x86
