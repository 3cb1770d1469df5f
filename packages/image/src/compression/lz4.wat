;; Decodes a raw LZ4 block in 16-byte steps. simd-lz4.ts lays out the memory and fills its two tables.
;; A step may read or write past the end of a literal run or match, so the input and the output are padded.
(module
  (import "env" "memory" (memory 1))

  ;; Returns -1 if the block from $read to $inputEnd decodes to exactly the range from $outputStart to $outputEnd.
  ;; Otherwise it returns where it stopped writing. The output is valid up to 16 bytes before that address.
  (func (export "decode")
    (param $read i32) (param $inputEnd i32) (param $outputStart i32) (param $outputEnd i32) (result i32)
    (local $write i32) (local $token i32) (local $count i32) (local $byte i32)
    (local $distance i32) (local $from i32) (local $end i32) (local $step i32) (local $pattern v128)
    (local.set $end (local.get $outputStart))
    (block $invalid
      (block $finished
        ;; $end is where the previous sequence's output ends.
        (loop $sequence
          (br_if $invalid (i32.gt_u (local.get $end) (local.get $outputEnd)))
          (local.set $write (local.get $end))
          (br_if $finished (i32.ge_u (local.get $read) (local.get $inputEnd)))
          (local.set $token (i32.load8_u (local.get $read)))
          (local.set $read (i32.add (local.get $read) (i32.const 1)))

          ;; The literals. A count of 15 continues in the next bytes, up to the first that is not 255.
          (local.set $count (i32.shr_u (local.get $token) (i32.const 4)))
          (v128.store (local.get $write) (v128.load (local.get $read)))
          (if (i32.eq (local.get $count) (i32.const 15))
            (then
              (loop $extend
                (local.set $byte (i32.load8_u (local.get $read)))
                (local.set $read (i32.add (local.get $read) (i32.const 1)))
                (local.set $count (i32.add (local.get $count) (local.get $byte)))
                (br_if $invalid (i32.gt_u (i32.add (local.get $read) (local.get $count)) (local.get $inputEnd)))
                (br_if $extend (i32.eq (local.get $byte) (i32.const 255))))
              (br_if $invalid (i32.gt_u (i32.add (local.get $write) (local.get $count)) (local.get $outputEnd)))
              (local.set $step (i32.const 0))
              (loop $copy
                (v128.store
                  (i32.add (local.get $write) (local.get $step))
                  (v128.load (i32.add (local.get $read) (local.get $step))))
                (local.set $step (i32.add (local.get $step) (i32.const 16)))
                (br_if $copy (i32.lt_u (local.get $step) (local.get $count))))))
          (local.set $read (i32.add (local.get $read) (local.get $count)))
          (local.set $write (i32.add (local.get $write) (local.get $count)))
          (br_if $finished (i32.ge_u (local.get $read) (local.get $inputEnd)))

          ;; The match. Addresses are under 2^31, so the signed comparison also rejects a negative one.
          (local.set $distance (i32.load16_u (local.get $read)))
          (local.set $read (i32.add (local.get $read) (i32.const 2)))
          (local.set $from (i32.sub (local.get $write) (local.get $distance)))
          (br_if $invalid (i32.lt_s (local.get $from) (local.get $outputStart)))
          (local.set $count (i32.and (local.get $token) (i32.const 15)))
          (local.set $end (i32.add (i32.add (local.get $write) (local.get $count)) (i32.const 4)))
          ;; Nine matches in ten have at most 18 bytes and do not overlap one vector, so these two steps complete them.
          (if (i32.ge_u (local.get $distance) (i32.const 16))
            (then
              (v128.store (local.get $write) (v128.load (local.get $from)))
              (i32.store16 offset=16 (local.get $write) (i32.load16_u offset=16 (local.get $from)))
              (br_if $sequence (i32.ne (local.get $count) (i32.const 15)))))
          (if (i32.eq (local.get $count) (i32.const 15))
            (then
              (loop $extend
                (br_if $invalid (i32.ge_u (local.get $read) (local.get $inputEnd)))
                (local.set $byte (i32.load8_u (local.get $read)))
                (local.set $read (i32.add (local.get $read) (i32.const 1)))
                (local.set $end (i32.add (local.get $end) (local.get $byte)))
                (br_if $invalid (i32.gt_u (local.get $end) (local.get $outputEnd)))
                (br_if $extend (i32.eq (local.get $byte) (i32.const 255))))))
          (if (i32.ge_u (local.get $distance) (i32.const 16))
            (then
              (loop $copy
                (v128.store offset=16 (local.get $write) (v128.load offset=16 (local.get $from)))
                (v128.store offset=32 (local.get $write) (v128.load offset=32 (local.get $from)))
                (local.set $from (i32.add (local.get $from) (i32.const 32)))
                (local.set $write (i32.add (local.get $write) (i32.const 32)))
                (br_if $copy (i32.lt_u (i32.add (local.get $write) (i32.const 16)) (local.get $end))))
              (br $sequence)))
          ;; A match that overlaps its own output repeats a pattern of $distance bytes.
          (br_if $invalid (i32.eqz (local.get $distance)))
          (local.set $pattern
            (i8x16.swizzle
              (v128.load (local.get $from))
              (v128.load (i32.shl (local.get $distance) (i32.const 4)))))
          (local.set $step (i32.load8_u (local.get $distance)))
          (loop $fill
            (v128.store (local.get $write) (local.get $pattern))
            (local.set $write (i32.add (local.get $write) (local.get $step)))
            (br_if $fill (i32.lt_u (local.get $write) (local.get $end))))
          (br $sequence)))
      (if
        (i32.and
          (i32.eq (local.get $read) (local.get $inputEnd))
          (i32.eq (local.get $write) (local.get $outputEnd)))
        (then (return (i32.const -1)))))
    (local.get $write)))
