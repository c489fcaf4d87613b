//! What is particular to CUDA. The tests run on the simulated driver, or with `URCHIN_TEST_GPU=1`
//! on the machine's own, where kernels' results are checked too.

use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;
use std::{env, fs};

use urchin_abi::*;
use urchin_cuda::sys::Api;
use urchin_hal::backend::*;
use urchin_hal::memory::{Location, MemoryKind};
use urchin_hal::step::Step;
use urchin_hal::{Result, clock, driver};
use urchin_testkit::{Run, Simulator, Target, dependency, in_child};

const HEAD: &str = ".version 7.0\n.target sm_70\n.address_size 64\n";
const CALLER: &str = "
.extern .func (.param .b32 result) answer();
.visible .entry store(.param .u64 out)
{
    .reg .b32 %r;
    .reg .b64 %p;
    .param .b32 result;
    call.uni (result), answer, ();
    ld.param.b32 %r, [result];
    ld.param.u64 %p, [out];
    st.u32 [%p], %r;
    ret;
}";
const CALLEE: &str = "
.visible .func (.param .b32 result) answer()
{
    st.param.b32 [result], 42;
    ret;
}";

fn on_gpu() -> bool {
    env::var_os("URCHIN_TEST_GPU").is_some()
}

/// Both functions in one module.
fn whole() -> String {
    [HEAD, CALLEE, CALLER.split_once(';').unwrap().1].concat()
}

struct Rig {
    stream: Box<dyn Stream>,
    context: Arc<dyn Context>,
    device: Arc<dyn Device>,
    platform: Arc<dyn Platform>,
}

fn with_driver(body: impl FnOnce()) {
    let prepare = |child: &mut Command| {
        if !on_gpu() {
            Target::SimCuda.select(child);
        }
    };
    in_child("cuda", prepare, body);
}

fn with_rig(body: impl FnOnce(&Rig)) {
    with_driver(|| body(&Rig::new()));
}

impl Rig {
    fn new() -> Self {
        let Discovery { platforms, reasons } = urchin_cuda::discover();
        let platform = platforms.into_iter().next().unwrap_or_else(|| panic!("{reasons:?}"));
        let device = platform.devices().remove(0);
        let context = platform.create_context(&[Arc::clone(&device)]).unwrap();
        let stream = context.create_stream(&*device, StreamOptions::default()).unwrap();
        Self { stream, context, device, platform }
    }

    /// Such as "90".
    fn architecture(&self) -> String {
        let Ok(Some(DeviceValue::Text(version))) = self.device.query(UR_DEVICE_INFO_VERSION) else {
            panic!("the device has no version");
        };
        version.replace('.', "")
    }

    fn module(&self, image: &[u8], goal: Stage) -> Result<Box<dyn Module>> {
        let (device, image) = (&*self.device, ProgramBytes::Binary(image));
        let mut module = self.context.create_module(device, image, &Metadata::default())?;
        module.build(goal, "--maxrregcount=32", &[]).map(|()| module)
    }

    /// Passes `work` the address of a word of pinned memory, and returns the word's value
    /// afterwards.
    fn word_after(&self, work: impl FnOnce(usize)) -> u32 {
        let request = AllocationRequest { kind: UsmKind::Host, device: &*self.device, size: 4 };
        let address = self.context.allocate(request).unwrap();
        work(address);
        self.stream.finish().unwrap();
        // SAFETY: the memory is the host's, and the work on it is done.
        unsafe {
            let word = (address as *const u32).read();
            self.context.free(address, request).unwrap();
            word
        }
    }

    fn check_stores_the_answer(&self, module: &dyn Module) {
        assert_eq!(module.kernel_names().unwrap(), ["store"]);
        let kernel = &*module.kernel(c"store").unwrap();
        let shape = &LaunchShape::ONE_ITEM;
        let mut arguments = Arguments::default();
        let missing = kernel.check(shape, &arguments).unwrap_err();
        assert_eq!(missing.code(), UR_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_INDEX);
        let word = self.word_after(|address| {
            arguments.set(0, Argument::Pointer(address));
            let launch = Work::Launch(Launch { kernel, shape, arguments: &arguments });
            // SAFETY: the kernel writes one word.
            unsafe { self.stream.submit(&launch) }.unwrap();
        });
        match on_gpu() {
            true => assert_eq!(word, 42),
            false => assert!(!Simulator::of(Target::SimCuda).unwrap().launches().is_empty()),
        }
    }
}

fn tool(name: &str) -> Command {
    Command::new(if on_gpu() {
        PathBuf::from(name)
    } else {
        dependency("dpcpp").join("bin").join(name)
    })
}

fn cubin(target: &str, ptx: &str) -> Vec<u8> {
    let file = env::temp_dir().join(format!("urchin-{}-{target}.cubin", std::process::id()));
    tool("ptxas").args(["-arch", target, "-ias", ptx, "-o"]).arg(&file).succeeds();
    let bytes = fs::read(&file).unwrap();
    fs::remove_file(file).unwrap();
    bytes
}

fn fatbin(architecture: &str, cubin: &[u8]) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("in"), cubin).unwrap();
    let image = format!("--image3=kind=elf,sm={architecture},file=in");
    tool("fatbinary")
        .args(["--create=out", "--compress=false", &image])
        .current_dir(&folder)
        .succeeds();
    fs::read(folder.path().join("out")).unwrap()
}

#[test]
fn objects_are_linked_and_the_result_loads_again() {
    with_rig(|rig| {
        let compile = |text| rig.module([HEAD, text].concat().as_bytes(), Stage::Object).unwrap();
        let (caller, callee) = (compile(CALLER), compile(CALLEE));
        let linked = rig.context.link(&*rig.device, &[&*caller, &*callee], "").unwrap();
        assert_eq!(linked.stage(), Stage::Executable, "{}", linked.log());
        rig.check_stores_the_answer(&*linked);
        let again = rig.module(&linked.binary().unwrap(), Stage::Executable).unwrap();
        rig.check_stores_the_answer(&*again);

        let alone = rig.context.link(&*rig.device, &[&*caller], "").unwrap();
        assert_eq!(alone.stage(), Stage::Source);
        assert!(alone.log().contains("answer"), "{}", alone.log());
    });
}

#[test]
fn a_kernel_requires_the_group_that_its_code_declares() {
    let ptx =
        [HEAD, ".visible .entry free() { ret; }\n.visible .entry bound() .reqntid 8, 4 { ret; }"]
            .concat();
    with_rig(|rig| {
        let architecture = rig.architecture();
        let cubin = cubin(&format!("sm_{architecture}"), &ptx);
        for image in [ptx.as_bytes(), &cubin, &fatbin(&architecture, &cubin)] {
            let module = rig.module(image, Stage::Executable).unwrap();
            let required = |name| module.kernel(name).unwrap().info().required_group_size;
            assert_eq!([required(c"free"), required(c"bound")], [None, Some([8, 4, 1])]);
        }
    });
}

#[test]
fn bad_ptx_fails_with_the_drivers_code_and_log() {
    with_rig(|rig| {
        let unclosed = whole().trim_end_matches('}').to_owned();
        for goal in [Stage::Object, Stage::Executable] {
            let error = rig.module(unclosed.as_bytes(), goal).err().unwrap();
            assert_eq!(error.code(), UR_RESULT_ERROR_PROGRAM_BUILD_FAILURE);
            assert_eq!(error.driver_code(), 218, "{error}");
            assert!(error.to_string().contains("ptxas"), "{error}");
        }
        rig.check_stores_the_answer(&*rig.module(whole().as_bytes(), Stage::Executable).unwrap());
    });
}

#[test]
fn a_cubin_runs_only_if_it_is_whole_and_for_the_device() {
    with_rig(|rig| {
        let architecture = rig.architecture();
        let ours = cubin(&format!("sm_{architecture}"), &whole());
        rig.check_stores_the_answer(&*rig.module(&ours, Stage::Executable).unwrap());
        let cut = rig.module(&ours[..ours.len() - 1], Stage::Executable).err().unwrap();
        assert_eq!(cut.code(), UR_RESULT_ERROR_INVALID_BINARY);
        let other = cubin(if architecture.starts_with('7') { "sm_90" } else { "sm_75" }, &whole());
        let error = rig.module(&other, Stage::Executable).err().unwrap();
        assert!(error.to_string().contains("CUDA_ERROR_NO_BINARY_FOR_GPU"), "{error}");
    });
}

/// The driver, and a context that is made and left current as an application would.
fn own_context() -> (Api, usize) {
    let (library, mut own) = (driver::open(&["libcuda.so.1"]).unwrap(), 0);
    // SAFETY: these are CUDA's signatures, and the output is writable.
    unsafe {
        type Create = unsafe extern "C" fn(*mut usize, u32, i32) -> i32;
        assert_eq!(library.get::<Create>(b"cuCtxCreate_v2").unwrap()(&mut own, 0, 0), 0);
        (Api::load(|name| driver::symbol(library, name)).unwrap(), own)
    }
}

#[test]
fn a_context_of_the_application_stays_current_and_can_be_adopted() {
    with_rig(|rig| {
        let ((cuda, own), mut current) = (own_context(), 0);
        let fill = |rig: &Rig| {
            rig.word_after(|address| {
                let dst = Location { address, kind: MemoryKind::Host };
                let step = Step::NativeFill { dst, size: 4, pattern: &[1, 2] };
                // SAFETY: the word is allocated until the fill is done.
                unsafe { rig.stream.submit(&Work::Step(step)) }.unwrap();
            })
        };
        assert_eq!(fill(rig), 0x0201_0201);
        // SAFETY: the output is writable.
        unsafe { (cuda.cuCtxGetCurrent)(&mut current) };
        assert_eq!(current, own);

        let given = Imported { handle: own, owned: true };
        // SAFETY: the context is live, and is given up.
        let (context, devices) = unsafe { rig.platform.import_context(given, &[]) }.unwrap();
        assert_eq!((context.native().unwrap(), devices), (own, vec![0]));
        let stream = context.create_stream(&*rig.device, StreamOptions::default()).unwrap();
        let (device, platform) = (Arc::clone(&rig.device), Arc::clone(&rig.platform));
        assert_eq!(fill(&Rig { stream, context, device, platform }), 0x0201_0201);
    });
}

#[test]
fn adopting_a_context_does_not_make_the_primary_one() {
    with_driver(|| {
        let platform = urchin_cuda::discover().platforms.remove(0);
        let (cuda, handle) = own_context();
        // SAFETY: the context is live, and is given up.
        let _adopted =
            unsafe { platform.import_context(Imported { handle, owned: true }, &[]) }.unwrap();
        let mut active = -1;
        // SAFETY: both outputs are writable.
        unsafe { (cuda.cuDevicePrimaryCtxGetState)(0, &mut 0, &mut active) };
        assert_eq!(active, 0);
    });
}

#[test]
fn event_times_are_on_the_hosts_clock() {
    // The first reading of the device's clock may be off by as long as the thread was descheduled.
    const SLACK: u64 = 1_000_000_000;
    with_rig(|rig| {
        let before = clock::now();
        let markers = [(); 3].map(|()| rig.stream.record(true).unwrap());
        let times = markers.map(|marker| marker.time().unwrap());
        assert!(times.is_sorted() && before < times[0] + SLACK && times[2] < clock::now() + SLACK);
    });
}
