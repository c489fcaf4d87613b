; A device global, as DPC++ writes one. The host finds it by a decoration of Intel's, which OpenCL C
; cannot express. It is apart from kernels.cl, so that a driver without that extension runs the rest.

target triple = "spir64"

@conform_table = addrspace(1) global [4 x i32] zeroinitializer, align 4, !spirv.Decorations !0

; A driver may drop a global that no kernel uses.
define spir_kernel void @conform_count() {
  %count = load i32, ptr addrspace(1) @conform_table
  %next = add i32 %count, 1
  store i32 %next, ptr addrspace(1) @conform_table
  ret void
}

!0 = !{!1}
; HostAccessINTEL: the host reads and writes it, under this name.
!1 = !{i32 6147, i32 2, !"conform_table"}
