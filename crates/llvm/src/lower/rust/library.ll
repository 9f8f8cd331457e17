; Stand-ins for the parts of Rust's standard library that ship only as machine code, named by their paths.
target datalayout = "e-i64:64-i128:128"

declare ptr @malloc(i64)
declare ptr @realloc(ptr, i64)
declare void @llvm.memcpy(ptr, ptr, i64, i1)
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
