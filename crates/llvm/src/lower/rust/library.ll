; Stand-ins for the parts of Rust's standard library that ship only as machine code, named by their paths.
target datalayout = "e-i64:64-i128:128"

declare ptr @malloc(i64)
declare ptr @realloc(ptr, i64)
declare void @llvm.memcpy(ptr, ptr, i64, i1)
declare i8 @llvm.ctlz.i8(i8, i1)
declare i64 @llvm.ctlz.i64(i64, i1)
declare i64 @llvm.umax.i64(i64, i64)

@"std::panicking::panic_count::GLOBAL_PANIC_COUNT" = global i64 0
@"std::hash::random::RandomState::new::KEYS" = global [32 x i8] zeroinitializer
@"std_detect::detect::cache::CACHE" = global [8 x i64] zeroinitializer

; By a character's low byte: 1 if it is white space in Latin-1, 2 if it is in the block from U+2000.
@"core::unicode::unicode_data::white_space::WHITESPACE_MAP" = constant <{ [161 x i8], [95 x i8] }> <{ [161 x i8] c"\02\02\02\02\02\02\02\02\02\03\03\01\01\01\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\01\00\00\00\00\00\00\00\02\02\00\00\00\00\00\02\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\02\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\01\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\01", [95 x i8] zeroinitializer }>

@bcmp = alias i32 (ptr, ptr, i64), ptr @memcmp
@"core::str::count::do_count_chars" = alias i64 (ptr, i64), ptr @"core::str::count::char_count_general_case"

; The processor has no optional features, so code takes its portable way.
define i128 @"std_detect::detect::cache::detect_and_initialize"() {
  ret i128 0
}

; Fixed, so that executions repeat.
define { i64, i64 } @"std::sys::random::linux::hashmap_random_keys"() {
  ret { i64, i64 } { i64 1, i64 2 }
}

define i1 @"std::panicking::panic_count::is_zero_slow_path"() {
  ret i1 true
}

; The states before and after are 0 and 3, in an order that depends on the version.
define void @"std::sys::sync::once::futex::Once::call"(ptr %once, i1 %force, ptr %closure, ptr %vtable, ptr %caller) {
  %argument = alloca i64
  %entry = getelementptr ptr, ptr %vtable, i64 4
  %call_mut = load ptr, ptr %entry
  call void %call_mut(ptr %closure, ptr %argument)
  %before = load i32, ptr %once
  %after = xor i32 %before, 3
  store i32 %after, ptr %once
  ret void
}

; A buffer is its capacity and then its pointer. The size of an element is added to the call.
define void @"alloc::raw_vec::RawVec::grow_one"(ptr %buffer, i64 %each) {
  %capacity = load i64, ptr %buffer
  %place = getelementptr i8, ptr %buffer, i64 8
  %old = load ptr, ptr %place
  %is_byte = icmp eq i64 %each, 1
  %is_small = icmp ule i64 %each, 1024
  %few = select i1 %is_small, i64 4, i64 1
  %least = select i1 %is_byte, i64 8, i64 %few
  %twice = shl i64 %capacity, 1
  %grown = call i64 @llvm.umax.i64(i64 %twice, i64 %least)
  %size = mul i64 %grown, %each
  %is_dangling = icmp eq i64 %capacity, 0
  %block = select i1 %is_dangling, ptr null, ptr %old
  %new = call ptr @realloc(ptr %block, i64 %size)
  store i64 %grown, ptr %buffer
  store ptr %new, ptr %place
  ret void
}

; A string is a buffer and then its length.
define void @"<alloc::string::String as core::clone::Clone>::clone"(ptr %copy, ptr %string) {
start:
  %text_at = getelementptr i8, ptr %string, i64 8
  %length_at = getelementptr i8, ptr %string, i64 16
  %text = load ptr, ptr %text_at
  %length = load i64, ptr %length_at
  %is_empty = icmp eq i64 %length, 0
  br i1 %is_empty, label %done, label %allocate
allocate:
  %block = call ptr @malloc(i64 %length)
  call void @llvm.memcpy(ptr %block, ptr %text, i64 %length, i1 false)
  br label %done
done:
  %new = phi ptr [ inttoptr (i64 1 to ptr), %start ], [ %block, %allocate ]
  %new_at = getelementptr i8, ptr %copy, i64 8
  %new_length_at = getelementptr i8, ptr %copy, i64 16
  store i64 %length, ptr %copy
  store ptr %new, ptr %new_at
  store i64 %length, ptr %new_length_at
  ret void
}

; A `Box<dyn Error>` made of a message. It is empty, and a call of one of its methods is not followed.
@error_vtable = internal constant <{ ptr, i64, i64, <16 x i64> }> <{ ptr null, i64 0, i64 1, <16 x i64> splat (i64 65536) }>

define { ptr, ptr } @boxed_error() {
  ret { ptr, ptr } { ptr inttoptr (i64 1 to ptr), ptr @error_vtable }
}

; One step of Newton's method from a power of two.
define i64 @"core::slice::sort::stable::drift::sqrt_approx"(i64 %n) {
  %odd = or i64 %n, 1
  %zeros = call i64 @llvm.ctlz.i64(i64 %odd, i1 false)
  %width = sub i64 64, %zeros
  %half = lshr i64 %width, 1
  %guess = shl i64 1, %half
  %quotient = lshr i64 %n, %half
  %sum = add i64 %guess, %quotient
  %mean = lshr i64 %sum, 1
  ret i64 %mean
}

define i32 @memcmp(ptr %left, ptr %right, i64 %length) {
start:
  br label %test
test:
  %at = phi i64 [ 0, %start ], [ %next, %compare ]
  %is_end = icmp eq i64 %at, %length
  br i1 %is_end, label %done, label %compare
compare:
  %left_at = getelementptr i8, ptr %left, i64 %at
  %right_at = getelementptr i8, ptr %right, i64 %at
  %left_byte = load i8, ptr %left_at
  %right_byte = load i8, ptr %right_at
  %a = zext i8 %left_byte to i32
  %b = zext i8 %right_byte to i32
  %difference = sub i32 %a, %b
  %next = add i64 %at, 1
  %is_same = icmp eq i8 %left_byte, %right_byte
  br i1 %is_same, label %test, label %done
done:
  %result = phi i32 [ 0, %test ], [ %difference, %compare ]
  ret i32 %result
}

define { i64, i64 } @"core::slice::memchr::memchr_aligned"(i8 %wanted, ptr %bytes, i64 %length) {
  %found = call { i64, i64 } @find_byte(i8 %wanted, ptr %bytes, i64 0, i64 %length, i64 1)
  ret { i64, i64 } %found
}

define { i64, i64 } @"core::slice::memchr::memrchr"(i8 %wanted, ptr %bytes, i64 %length) {
  %last = sub i64 %length, 1
  %found = call { i64, i64 } @find_byte(i8 %wanted, ptr %bytes, i64 %last, i64 -1, i64 -1)
  ret { i64, i64 } %found
}

; The result is an `Option<usize>`.
define internal { i64, i64 } @find_byte(i8 %wanted, ptr %bytes, i64 %first, i64 %end, i64 %step) {
start:
  br label %test
test:
  %at = phi i64 [ %first, %start ], [ %next, %compare ]
  %is_end = icmp eq i64 %at, %end
  br i1 %is_end, label %none, label %compare
compare:
  %address = getelementptr i8, ptr %bytes, i64 %at
  %byte = load i8, ptr %address
  %next = add i64 %at, %step
  %is_wanted = icmp eq i8 %byte, %wanted
  br i1 %is_wanted, label %some, label %test
some:
  %found = insertvalue { i64, i64 } { i64 1, i64 0 }, i64 %at, 1
  ret { i64, i64 } %found
none:
  ret { i64, i64 } zeroinitializer
}

; Each byte starts a character unless its high bits are 10.
define i64 @"core::str::count::char_count_general_case"(ptr %text, i64 %length) {
start:
  br label %test
test:
  %at = phi i64 [ 0, %start ], [ %next, %read ]
  %count = phi i64 [ 0, %start ], [ %more, %read ]
  %is_end = icmp eq i64 %at, %length
  br i1 %is_end, label %done, label %read
read:
  %address = getelementptr i8, ptr %text, i64 %at
  %byte = load i8, ptr %address
  %starts = icmp sge i8 %byte, -64
  %one = zext i1 %starts to i64
  %more = add i64 %count, %one
  %next = add i64 %at, 1
  br label %test
done:
  ret i64 %count
}

; The result is a tag, and then the text; or how much of it is valid, and the length of what is not, unless it is cut off.
define void @"core::str::converts::from_utf8"(ptr %result, ptr %bytes, i64 %length) {
start:
  %second_word = getelementptr i8, ptr %result, i64 8
  %third_word = getelementptr i8, ptr %result, i64 16
  br label %character
character:
  %at = phi i64 [ 0, %start ], [ %next, %rest ]
  %is_end = icmp eq i64 %at, %length
  br i1 %is_end, label %valid, label %lead
lead:
  %lead_at = getelementptr i8, ptr %bytes, i64 %at
  %first = load i8, ptr %lead_at
  %inverted = xor i8 %first, -1
  %ones = call i8 @llvm.ctlz.i8(i8 %inverted, i1 false)
  %width = zext i8 %ones to i64
  %is_ascii = icmp eq i8 %ones, 0
  %from_c2 = sub i8 %first, 194
  %is_lead = icmp ule i8 %from_c2, 50
  %may_start = or i1 %is_ascii, %is_lead
  ; The second byte's range rules out overlong forms, surrogates, and what lies beyond U+10FFFF.
  %is_e0 = icmp eq i8 %first, 224
  %is_ed = icmp eq i8 %first, 237
  %is_f0 = icmp eq i8 %first, 240
  %is_f4 = icmp eq i8 %first, 244
  %low_unless_f0 = select i1 %is_e0, i8 160, i8 128
  %second_low = select i1 %is_f0, i8 144, i8 %low_unless_f0
  %high_unless_f4 = select i1 %is_ed, i8 159, i8 191
  %second_high = select i1 %is_f4, i8 143, i8 %high_unless_f4
  br i1 %may_start, label %rest, label %invalid
rest:
  %seen = phi i64 [ 1, %lead ], [ %more, %continuation ]
  %low = phi i8 [ %second_low, %lead ], [ 128, %continuation ]
  %high = phi i8 [ %second_high, %lead ], [ 191, %continuation ]
  %next = add i64 %at, %seen
  %is_whole = icmp uge i64 %seen, %width
  br i1 %is_whole, label %character, label %unfinished
unfinished:
  %is_cut = icmp eq i64 %next, %length
  br i1 %is_cut, label %invalid, label %continuation
continuation:
  %byte_at = getelementptr i8, ptr %bytes, i64 %next
  %byte = load i8, ptr %byte_at
  %is_above = icmp uge i8 %byte, %low
  %is_below = icmp ule i8 %byte, %high
  %fits = and i1 %is_above, %is_below
  %more = add i64 %seen, 1
  br i1 %fits, label %rest, label %invalid
valid:
  store i64 0, ptr %result
  store ptr %bytes, ptr %second_word
  store i64 %length, ptr %third_word
  ret void
invalid:
  %bad = phi i64 [ 1, %lead ], [ 0, %unfinished ], [ %seen, %continuation ]
  %is_some = icmp ne i64 %bad, 0
  %tag = zext i1 %is_some to i64
  %payload = shl i64 %bad, 8
  %option = or i64 %tag, %payload
  store i64 1, ptr %result
  store i64 %at, ptr %second_word
  store i64 %option, ptr %third_word
  ret void
}
