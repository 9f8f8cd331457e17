//! Forms that clang does not write for C, and intrinsics against Rust's own arithmetic.

use std::num::FpCategory;

use crate::support::Files;

fn files(text: &str) -> Files {
    Files::parse([text.as_bytes().to_vec()]).unwrap()
}

#[test]
fn general_forms_are_read() {
    let text = r#"
%"pair<i8, \22x\22>" = type { i8, [2 x i24] }
@"a b" = private constant <{ [2 x i8], ptr }> <{ [2 x i8] c"\05\\", ptr getelementptr inbounds nuw (i8, ptr @"a b", i64 1) }>
define internal fastcc %"pair<i8, \22x\22>" @make(i24 range(i24 0, 9) %0) unnamed_addr {
  %2 = insertvalue %"pair<i8, \22x\22>" poison, i24 %0, 1, 1
  br label %3
3:
  %4 = phi %"pair<i8, \22x\22>" [ %2, %1 ]
  ret %"pair<i8, \22x\22>" %4
}
define i32 @f(i32 noundef future_attribute(1, 2) %x) personality ptr @unwind {
start:
  %n = trunc nuw i32 %x to i24
  br label %first
"the end":
  %sum = or disjoint i32 %wide, %byte
  ret i32 %sum
first:
  %pair = invoke fastcc %"pair<i8, \22x\22>" @make(i24 %n)
          to label %second unwind label %cleanup
cleanup:
  %caught = landingpad { ptr, i32 }
          cleanup
  resume { ptr, i32 } %caught
second:
  %field = extractvalue %"pair<i8, \22x\22>" %pair, 1, 1
  %frozen = freeze i24 %field
  %wide = zext nneg i24 %frozen to i32
  %p = load atomic ptr, ptr getelementptr (i8, ptr @"a b", i64 2) acquire, align 1
  %b = load i8, ptr %p
  %byte = zext i8 %b to i32
  %small = icmp samesign ult i32 %x, 1000
  br i1 %small, label %"the end", label %odd
odd:
  %y = frobnicate i32 %x
  ret i32 %y
}
"#;
    files(text).expect("text", &[("f", &[256], "348"), ("f", &[1000], "it uses the LLVM instruction `frobnicate`")]);
}

#[test]
fn inlined_code_knows_its_call() {
    let text = r#"define void @f() !dbg !1 {
  ret void, !dbg !3
}
!0 = !DIFile(filename: "../caf\C3\A9.c", directory: "/a/./b")
!1 = distinct !DISubprogram(name: "f", file: !0, line: 1)
!2 = !DILocation(line: 2, column: 3, scope: !1)
!3 = !DILocation(line: 8, column: 9, scope: !1, inlinedAt: !2)
"#;
    let (program, function) = files(text).link("f");
    let chain = program.sources.inlining_chain(program.functions[function].blocks[ir::Block::ENTRY].exit_at);
    let chain = chain.map(|at| program.sources.position(at).unwrap());
    let chain: Vec<_> = chain.map(|at| format!("{}:{}:{}", at.path.display(), at.line, at.column)).collect();
    assert_eq!(chain, ["/a/café.c:8:9", "/a/café.c:2:3"]);
}

#[test]
fn integer_intrinsics_are_right_for_all_bytes() {
    type Reference = fn(u8, u8) -> u8;
    let cases: [(&str, &str, Reference); 10] = [
        ("sadd.sat", "", |a, b| (a as i8).saturating_add(b as i8) as u8),
        ("ssub.sat", "", |a, b| (a as i8).saturating_sub(b as i8) as u8),
        ("uadd.sat", "", u8::saturating_add),
        ("usub.sat", "", u8::saturating_sub),
        ("smin", "", |a, b| (a as i8).min(b as i8) as u8),
        ("umax", "", u8::max),
        ("scmp.i8", "", |a, b| (a as i8).cmp(&(b as i8)) as u8),
        ("ucmp.i8", "", |a, b| a.cmp(&b) as u8),
        ("fshl", "i8 90, ", |a, b| (u16::from_be_bytes([90, a]) << (b % 8) >> 8) as u8),
        ("fshr", "i8 90, ", |a, b| (u16::from_be_bytes([90, a]) >> (b % 8)) as u8),
    ];
    for (name, first, reference) in cases {
        let text = format!(
            "define i8 @f(i8 %a, i8 %b) {{\n %r = call i8 @llvm.{name}.i8({first}i8 %a, i8 %b)\n ret i8 %r\n}}"
        );
        let mut runner = files(&text).runner("f");
        for [a, b] in (0..=u16::MAX).map(u16::to_le_bytes) {
            assert_eq!(runner.run(&[a.into(), b.into()]), Ok(reference(a, b).into()), "{name}({a}, {b})");
        }
    }
}

#[test]
fn every_mask_of_float_classes_is_right() {
    let magnitudes = [0, 1, 0x007f_ffff, 0x0080_0000, 0x7f7f_ffff, 0x7f80_0000, 0x7f80_0001, 0x7fc0_0000u32];
    for mask in 0..1024u64 {
        let call = format!("%r = call i1 @llvm.is.fpclass.f32(float %x, i32 {mask})");
        let mut runner = files(&format!("define i1 @f(float %x) {{\n {call}\n ret i1 %r\n}}")).runner("f");
        for bits in magnitudes.into_iter().flat_map(|bits| [bits, bits | 1 << 31]) {
            let signed = |positive: u32| if bits >> 31 == 0 { positive } else { 11 - positive };
            let class = match f32::from_bits(bits).classify() {
                FpCategory::Nan => bits >> 22 & 1,
                FpCategory::Zero => signed(6),
                FpCategory::Subnormal => signed(7),
                FpCategory::Normal => signed(8),
                FpCategory::Infinite => signed(9),
            };
            assert_eq!(runner.run(&[bits.into()]), Ok(mask >> class & 1), "mask {mask}, {bits:#x}");
        }
    }
}
