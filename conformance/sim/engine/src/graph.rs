//! A graph of work, ordered only by its edges.

use crate::Op;

#[derive(Clone)]
pub struct Node {
    pub op: Op,
    /// The positions of the nodes that it waits for. The edges form no cycle.
    pub after: Vec<usize>,
}

#[derive(Clone, Default)]
pub struct Graph {
    pub nodes: Vec<Node>,
}

impl Graph {
    /// The nodes in a random order that keeps to the edges.
    pub(crate) fn shuffled(&self, random: &mut fastrand::Rng) -> Vec<&Node> {
        let mut waiting: Vec<usize> = self.nodes.iter().map(|node| node.after.len()).collect();
        let mut successors = vec![Vec::new(); self.nodes.len()];
        for (position, node) in self.nodes.iter().enumerate() {
            node.after.iter().for_each(|earlier| successors[*earlier].push(position));
        }
        let mut ready: Vec<usize> = (0..waiting.len()).filter(|node| waiting[*node] == 0).collect();
        let mut order = Vec::with_capacity(self.nodes.len());
        while !ready.is_empty() {
            let position = ready.swap_remove(random.usize(..ready.len()));
            order.push(&self.nodes[position]);
            for &successor in &successors[position] {
                waiting[successor] -= 1;
                if waiting[successor] == 0 {
                    ready.push(successor);
                }
            }
        }
        order
    }
}
