//! Writes small modules, instruction by instruction.

use spirv::{Decoration, LinkageType, Op, StorageClass};
use urchin_spirv::{Kernel, Module, Options, Program, Result, Target};

pub const VOID: u32 = 1;
pub const BOOL: u32 = 2;
pub const INT: u32 = 3;
pub const PROCEDURE: u32 = 4;
pub const TRUE: u32 = 5;

pub struct Assembler {
    words: Vec<u32>,
    last_id: u32,
}

pub fn text(text: &str) -> Vec<u32> {
    let mut bytes = text.as_bytes().to_vec();
    bytes.resize((bytes.len() / 4 + 1) * 4, 0);
    bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect()
}

impl Assembler {
    pub fn new() -> Self {
        let mut module =
            Self { words: vec![spirv::MAGIC_NUMBER, 0x1_0400, 0, u32::MAX, 0], last_id: TRUE };
        module.put(Op::MemoryModel, &[2, 2]);
        module.put(Op::TypeVoid, &[VOID]);
        module.put(Op::TypeBool, &[BOOL]);
        module.put(Op::TypeInt, &[INT, 32, 0]);
        module.put(Op::TypeFunction, &[PROCEDURE, VOID]);
        module.put(Op::ConstantTrue, &[BOOL, TRUE]);
        module
    }

    pub fn id(&mut self) -> u32 {
        self.last_id += 1;
        self.last_id
    }

    pub fn put(&mut self, op: Op, operands: &[u32]) {
        self.words.push((operands.len() as u32 + 1) << 16 | op as u32);
        self.words.extend(operands);
    }

    /// An instruction whose first operand is its new id, such as a type.
    pub fn declare(&mut self, op: Op, operands: &[u32]) -> u32 {
        let id = self.id();
        self.put(op, &[&[id], operands].concat());
        id
    }

    /// An instruction that has a result of type `ty`.
    pub fn value(&mut self, op: Op, ty: u32, operands: &[u32]) -> u32 {
        let id = self.id();
        self.put(op, &[&[ty, id], operands].concat());
        id
    }

    pub fn int(&mut self, number: u32) -> u32 {
        self.value(Op::Constant, INT, &[number])
    }

    pub fn pointer(&mut self, class: StorageClass, ty: u32) -> u32 {
        self.declare(Op::TypePointer, &[class as u32, ty])
    }

    pub fn variable(&mut self, class: StorageClass, ty: u32, initializer: Option<u32>) -> u32 {
        let pointer = self.pointer(class, ty);
        self.value(
            Op::Variable,
            pointer,
            &Vec::from_iter([class as u32].into_iter().chain(initializer)),
        )
    }

    pub fn link(&mut self, id: u32, name: &str, kind: LinkageType) {
        let start = [id, Decoration::LinkageAttributes as u32];
        self.put(Op::Decorate, &[&start[..], &text(name), &[kind as u32]].concat());
    }

    pub fn function(&mut self, body: impl FnOnce(&mut Self, u32)) -> u32 {
        let id = self.value(Op::Function, VOID, &[0, PROCEDURE]);
        self.declare(Op::Label, &[]);
        body(self, id);
        self.put(Op::Return, &[]);
        self.put(Op::FunctionEnd, &[]);
        id
    }

    pub fn kernel(&mut self, name: &str, body: impl FnOnce(&mut Self, u32)) -> u32 {
        let id = self.function(body);
        self.put(Op::EntryPoint, &[&[6, id][..], &text(name)].concat());
        id
    }

    pub fn bytes(&self) -> Vec<u8> {
        self.words.iter().flat_map(|word| word.to_le_bytes()).collect()
    }

    pub fn module(&self) -> Module {
        Module::read(&self.bytes()).unwrap()
    }

    pub fn translate(&self, name: &str) -> Result<Kernel> {
        translate(&[self.module()], name)
    }
}

pub fn translate(modules: &[Module], name: &str) -> Result<Kernel> {
    Program::link(modules)?.translate(name, &Options::new(Target::Cuda, 32))
}
