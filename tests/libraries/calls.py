"""The trials of cuBLAS and cuSOLVER.

A row names functions by a regular expression, in which ? stands for a precision's letter. Then come the
settings of all its trials, and last its variants, in which a|b gives alternatives and all combinations are
tried. Besides those, each function meets every value of its enumerations, and a bad value of each
parameter in turn. A setting is a parameter's value, an input array's pattern, or one of:

  type, compute  the data type that a function is told of, and its cublasComputeType_t
  device         scalars are in device memory
  capture        the call is captured, and the graph launched
  unsigned       outputs that are only defined up to signs or phases, joined by +
  ignored        outputs that are not defined at all
  host           arrays that are in host memory
"""

STEPS = ("incx=2 incy=-3", "incx=-2 incy=2")
LEVEL1 = (*STEPS, "device=1")
SCALED = ("alpha=0", "beta=0", "alpha=0 beta=1", "device=1")
PRODUCT = (*SCALED, "beta=0 C=nan", "alpha=0 A=nan")
TYPED = "type=H|B|S|D|C|Z executiontype=S|D|C|Z"
MIXED = ("type=H|B executiontype=S alphatype=S", "type=H|B executiontype=S resulttype=S", "type=H")
ALL_TYPES = "H|B|S|D|C|Z|I8|I32"
GEMM_TYPES = (
    "type=H|B|S|I8 ctype=H|B|S|I8|I32 compute=16F|32F|32I",
    "type=S|D|C|Z ctype=S|D|C|Z compute=32F|64F",
    "type=H|B|S|C|D compute=PEDANTIC|FAST_16F|FAST_16BF|TF32|16BFX9",
    "type=C8|CH ctype=C",
    "atype=H btype=B|S",
    "type=E4 ctype=S",
    "type=I8 ctype=I32 compute=32I transa=0|1 transb=0|1 m=4|5 k=3|4",
    "type=I8 ctype=I32|S compute=32I|32F lda=8|9 ldb=8|10 ldc=8|9",
    "type=I8 ctype=I32 compute=32I transa=1 A_offset=1|4",
    "type=I8 ctype=I32 compute=32I transa=1 alpha=1|3 beta=0|2",
    "algo=0|5|23|24|50|99|100|115|116",
)
FEW_TYPES = ("type=H|B ctype=H|B|S", "type=D compute=64F", "type=C", "type=I8 ctype=I32 compute=32I transa=1")
LARGE = "m=32 n=32 k=32 lda=32 ldb=32 ldc=32 A=fine B=fine"
ROUNDINGS = (f"{LARGE} compute=32F|TF32|FAST_16F|FAST_16BF", "A=fine B=fine compute=32F|TF32")

BLAS = [
    ("(?|Sc|Dz)(nrm2|asum)", "", *LEVEL1, "x=one_nan"),
    ("I[sdcz]am(ax|in)", "", *LEVEL1, "x=ties", "n=40"),
    ("?(dot[uc]?|copy|swap)", "", *LEVEL1),
    ("?scal", "", *LEVEL1, "alpha=0 x=nan"),
    ("(Cs|Zd)scal", "", *LEVEL1),
    ("?axpy", "", *LEVEL1, "alpha=0 x=nan"),
    ("(?|Cs|Zd)rot", "", *LEVEL1),
    ("?rotg", "", "device=1", "a=0|-5 b=0|1"),
    ("?rotm", "", *LEVEL1),
    ("?rotmg", "", "device=1", "d1=-1|20", "y1=0"),
    ("(Nrm2|Asum)Ex", "", TYPED, *MIXED, "type=C resulttype=S executiontype=S|C", "type=Z resulttype=D"),
    ("(Dotc?|Scal|Axpy|Rot|Rotm)Ex", "", TYPED, *MIXED, *LEVEL1),
    ("(Copy|Swap|Iamax|Iamin)Ex", "", f"type={ALL_TYPES}", "xtype=H", *STEPS),
    ("?(gbmv|symv|hemv|sbmv|hbmv|spmv|hpmv)", "", *STEPS, *SCALED, "beta=0 y=nan"),
    ("?gemv", "", *STEPS, *SCALED, "beta=0 y=nan", "alpha=0 x=nan"),
    ("?t[rbp][ms]v", "", "incx=-2"),
    ("?(ger[uc]?|syr2?|her2?|spr2?|hpr2?)", "", *LEVEL1, "alpha=0"),
    ("(?|HS[HS]|TS[TS])gemv(Strided)?Batched", "", *STEPS, *SCALED),
    ("(?|H)gemm(3m)?", "", *PRODUCT, "k=0 beta=0 C=nan", "m=0 ldc=0 lda=0", "k=0 ldb=0", f"{LARGE} math=0|3"),
    ("(?|H)gemm(3m)?StridedBatched", "", *SCALED, "stridea=0"),
    ("(?|H)gemm(3m)?Batched", "", *SCALED),
    ("?gemmGroupedBatched", "", "device=1"),
    ("GemmGroupedBatchedEx", "compute=32F", "type=H|B"),
    ("SgemmEx", "", "type=H|B|I8|D ctype=H|B|S"),
    ("Cgemm(3m)?Ex", "type=C", "type=C8 ctype=C"),
    ("GemmEx", "compute=32F", *PRODUCT, *GEMM_TYPES, *ROUNDINGS),
    ("Gemm(Strided)?BatchedEx", "compute=32F", *SCALED, *FEW_TYPES),
    ("?(sy|he)(mm|rk|r2k)", "", *SCALED, "beta=0 C=nan"),
    ("?(sy|he)rkx", "", *SCALED),
    ("?tr[sm]m|?trsmBatched", "A=dominant", "alpha=0", "device=1"),
    ("?geam", "", *SCALED, "alpha=0 A=nan|null", "beta=0 B=nan|null", "beta=0 ldb=0", "alpha=0 lda=0"),
    ("?dgmm", "", "incx=2|-2 mode=0|1"),
    ("?(tpttr|trttp)", ""),
    ("?getrfBatched", "", "A=singular", "P=null A=dominant|singular", "n=7"),
    ("?getriBatched", "A=dominant", "A=singular", "P=null"),
    ("?getrsBatched", "Aarray=dominant host=info", "devIpiv=null"),
    ("?matinvBatched", "A=dominant", "A=singular", "n=33 lda=33 lda_inv=33 batchsize=1"),
    ("?geqrfBatched", "host=info", "m=3", "m=4"),
    ("?gelsBatched", "host=info", "m=3", "Aarray=singular", "devInfoArray=null"),
    ("Set(Vector|Matrix)(Async)?", "host=x+A", "incx=2 incy=3"),
    ("Get(Vector|Matrix)(Async)?", "host=y+B", "incx=2 incy=3"),
]

GENERIC = "type=D|C|Z"
SHAPES = "m=3|4"
DEFINITE = "A=dominant B=dominant"
SUBSETS = ("range=1002 il=0|1|3|5 iu=2|4|5", "range=1003 vl=8.5|20|30 vu=20.5")
JOBS = (
    "jobu=A|S|N jobvt=A|S|N",
    "jobu=O jobvt=A|O|N ignored=",
    "m=4 jobvt=O ignored=",
    "jobu=N jobvt=N ldu=1|5 ldvt=1|4",
)

SOLVER = [
    ("?potrf", "A=dominant", "A=indefinite|spoilt", "A=wide n=32 lda=32 uplo=0|1"),
    ("Xpotrf", "A=dominant", GENERIC, "A=indefinite", "type=H ignored=info", "computetype=D"),
    ("?potrfBatched", "Aarray=dominant", "Aarray=indefinite"),
    ("?potrs", "A=dominant"),
    ("Xpotrs", "A=dominant", GENERIC, "datatypeb=D"),
    ("?potrsBatched", "A=dominant nrhs=1", "nrhs=2"),
    ("?(potri|lauum)", "A=dominant", "A=singular ignored=A"),
    ("Xtrtri", "A=dominant", GENERIC, "A=singular"),
    ("?getrf", "", SHAPES, "m=32 n=20 lda=32", "A=singular|zero", "devIpiv=null A=dominant|singular"),
    ("Xgetrf", "", GENERIC, SHAPES, "A=singular", "ipiv=null A=dominant"),
    ("?getrs", "A=dominant", "devIpiv=null"),
    ("Xgetrs", "A=dominant", GENERIC, "ipiv=null"),
    ("?laswp", ""),
    ("?sytrf", "", "A=dominant", "A=singular", "n=7"),
    ("Xsytrs", "A=dominant", GENERIC, "ipiv=null"),
    ("??gesv", "dA=dominant ignored=iter+dA", "dA=plain", "dA=singular ignored=iter+dA+dX"),
    ("??gels", "ignored=iter+dA", SHAPES),
    ("?geqrf", "", SHAPES, "m=32 n=20 lda=32", "A=singular|zero"),
    ("Xgeqrf", "", GENERIC, SHAPES),
    ("?(org|ung)qr", "", "m=3", "k=4|5"),
    ("?(orm|unm)qr", "", "k=5|6 side=0|1"),
    ("Xlarft", "", GENERIC),
    ("?gebrd", "", SHAPES),
    ("?(org|ung)br", "", "m=4 k=3|4|5 side=0|1", "m=3 side=1 k=3|5"),
    ("?(sy|he)trd|?(orm|unm)tr", ""),
    ("?(org|ung)tr", "lda=4"),  # with any gap between columns, the card's result is wrong
    ("?(sy|he)ev(d|j|jBatched)", "A=dominant unsigned=A", "n=1"),
    ("Xsyev(d|Batched)", "A=dominant unsigned=A", GENERIC, "datatypew=D ignored=info"),
    ("?(sy|he)evdx", "A=dominant unsigned=A", *SUBSETS),
    ("Xsyevdx", "A=dominant unsigned=A", GENERIC, *SUBSETS),
    ("?(sy|he)gv[dj]", f"{DEFINITE} unsigned=A", "B=indefinite"),
    ("?(sy|he)gvdx", f"{DEFINITE} unsigned=A vl=0.5 vu=1", "range=1002|1003", "B=indefinite"),
    (
        "Xgeev",
        "datatypew=C unsigned=VR ignored=A",
        "datatypew=S",
        "type=C",
        "type=Z datatypew=Z",
        "type=D datatypew=Z",
    ),
    ("?gesvd", "unsigned=A+U+VT ignored=A", *JOBS, SHAPES),
    ("Xgesvd", "unsigned=A+U+VT ignored=A", GENERIC, *JOBS, SHAPES),
    ("?gesvdj", "unsigned=U+V ignored=A", "m=3|4|5 econ=0|1", "jobz=0 ldu=1|8 ldv=1|8"),
    ("?gesvdjBatched", "unsigned=U+V ignored=A", SHAPES, "m=33 lda=33 ldu=33 batchsize=1 jobz=0"),
    ("?gesvdaStridedBatched", "unsigned=d_U+d_V", SHAPES, "rank=4|5", "h_R_nrmF=null"),
    ("Xgesvdp", "unsigned=U+V ignored=A ldu=5 ldv=4", GENERIC, "econ=1", "m=3 ldu=3 econ=0|1"),
    ("Xgesvdr", "jobu=S unsigned=Urand+Vrand ignored=A", GENERIC, "jobu=N|S jobv=N|S", "p=2", "m=4 n=5"),
]

# Trials that are left out, as patterns for a function's name and its own settings.
LEFT_OUT = {
    "NVIDIA's library may crash, fault or hang, where Heddle refuses": (
        r"[Dd]ot.* result=null",
        r"(gemv.*Batched|potrf|getrf|laswp|gesvdj|geev|gels) handle=null",
        r"SetVector.* n=-1",
        r"getrf [mn]=-1",
        r"gebrd [mn]=0",
        r"gesvdp [mn]=-1",
    ),
    "it computes nonsense, where Heddle refuses": (
        r"gemv.* (trans=9|incy=0)",
        r"laswp (lda|incx)=",
        r"larft ld.=",
    ),
    "it gives some other status or code for a call that both refuse": (
        r"(trtri|sytrs|gesvda.*) handle=null",
        r"gesvdj capture=1",
        r"lauum n=-1",
        r"gesvdr n=0 lda=0",
    ),
    "its residual is of vectors that it did not compute": (r"gesvda.* jobz=0",),
    "it wants a workspace that Heddle does not": (r"lwork_bytes=0",),
    "its `info` is no code for an empty matrix": (r"(potrfBatched|potri) n=0",),
    "it refuses the query of a size, and then accepts the call": (r"evjBatched batchsize=-1", r"Xgesvd m=0"),
}

# On the card, these return an error that the trial before them left behind.
NOT_COMPARED = {("cublasSetMatrixAsync", ""), ("cusolverDnSgetrs", "")}

ENUMERATIONS = {
    "cublasOperation_t": (0, 1, 2),
    "cublasFillMode_t": (0, 1),
    "cublasSideMode_t": (0, 1),
    "cublasDiagType_t": (0, 1),
    "cusolverEigMode_t": (1, 0),
    "cusolverEigType_t": (1, 2, 3),
    "cusolverEigRange_t": (1001, 1002, 1003),
    "cusolverDirectMode_t": (0, 1),
    "cusolverStorevMode_t": (0, 1),
}
