//! The shortest ways to reverse n items in `lx:N` and `lrx:N`, found without Strata, to confirm its
//! results: `cargo run --release --example ring_reversal -- lx 15` prints their length and their number.
//!
//! Let the items stay on a ring, and a head go around it. `L` and `R` move the head, and `X` exchanges
//! the item under it with the next. Any solution takes each item some net number of places around the
//! ring. Given those *displacements*, it is an affine permutation, whose inversions are a lower bound
//! on the exchanges. So this lists all displacements that reverse the ring within a cost bound, counts
//! the paths from them that the lower bound allows, and raises the cost bound until there is one.

use rustc_hash::FxHashMap;

const MAX_ITEMS: usize = 15;

/// What is left to do.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct Task {
    /// The displacement of each item, from the one under the head on.
    items: [i8; MAX_ITEMS],
    /// That of the head. If it can go both ways, this is modulo n.
    head: u8,
    inversions: u8,
}

#[derive(Clone, Copy)]
struct Ring {
    n: usize,
    has_r: bool,
}

impl Ring {
    /// How often two items must pass each other, by Shi's formula. Each is a place and a displacement,
    /// and the first has the lower place.
    fn crossings(self, first: (usize, i8), second: (usize, i8)) -> usize {
        let end = |(place, displacement): (usize, i8)| place as i32 + i32::from(displacement);
        (end(second) - end(first)).div_euclid(self.n as i32).unsigned_abs() as usize
    }

    /// Without `R`, an item goes back one place only when the head comes up behind it, which is at
    /// most once in n − 1 steps.
    fn has_time(self, place: usize, displacement: i8, head: u8) -> bool {
        let n = self.n as i32;
        let steps = (place as i32 - 1).rem_euclid(n) + (-i32::from(displacement) - 1) * (n - 1);
        self.has_r || displacement >= 0 || steps <= head.into()
    }

    /// A lower bound. In a shortest solution, the head moves between any two exchanges.
    fn least_moves(self, head: u8, inversions: usize) -> usize {
        let head = usize::from(head);
        let steps = if self.has_r { head.min(self.n - head) } else { head };
        inversions + steps.max(inversions.saturating_sub(1))
    }

    /// The displacements that put the item at `place` where it belongs, each with no inversions yet.
    fn choices(self, place: usize, head: u8, bound: usize) -> Vec<(i8, usize)> {
        // It must end n − 1 − `place` places after the head, and an exchange moves it by one.
        let (wanted, most) = (i32::from(head) - 1 - 2 * place as i32, bound.div_ceil(2) as i8);
        let fits = |own: i8| (i32::from(own) - wanted) % self.n as i32 == 0;
        (-most..=most)
            .filter(|&own| fits(own) && self.has_time(place, own, head))
            .map(|own| (own, 0))
            .collect()
    }

    /// Appends the ways to complete `task` that may take at most `bound` moves. Each item that it lacks
    /// has `choices`: displacements, with the inversions that each makes with the items that it has.
    fn list_tasks(
        self,
        task: Task,
        choices: &[Vec<(i8, usize)>],
        bound: usize,
        out: &mut Vec<Task>,
    ) {
        let mut inversions = usize::from(task.inversions);
        let mut sum: i32 = task.items.iter().copied().map(i32::from).sum();
        for own in choices {
            let Some(&(least_displacement, _)) = own.first() else { return };
            sum += i32::from(least_displacement);
            inversions += own.iter().map(|choice| choice.1).min().unwrap_or(0);
        }
        // An exchange keeps the sum of the displacements.
        if sum > 0 || self.least_moves(task.head, inversions) > bound {
            return;
        }
        let Some((own, later)) = choices.split_first() else {
            return out.extend((sum == 0).then_some(task));
        };
        let place = self.n - choices.len();
        for &(displacement, more) in own {
            let (mut task, mut later) = (task, later.to_vec());
            task.items[place] = displacement;
            task.inversions = task.inversions.saturating_add(more.try_into().unwrap_or(u8::MAX));
            for (other, choices) in (place + 1..).zip(&mut later) {
                for (own, inversions) in choices {
                    *inversions += self.crossings((place, displacement), (other, *own));
                }
            }
            self.list_tasks(task, &later, bound, out);
        }
    }

    fn successors(self, task: Task) -> impl Iterator<Item = Task> {
        let (n, [first, second, ..]) = (self.n, task.items);
        let (mut left, mut right, mut exchanged) = (task, task, task);
        left.items[..n].rotate_left(1);
        left.head = task.head.checked_sub(1).unwrap_or(n as u8 - 1);
        right.items[..n].rotate_right(1);
        right.head = (task.head + 1) % n as u8;
        exchanged.items[..2].copy_from_slice(&[second + 1, first - 1]);
        exchanged.inversions =
            if first > second + 1 { task.inversions - 1 } else { task.inversions + 1 };
        let left = (self.has_r || task.head > 0).then_some(left);
        [left, self.has_r.then_some(right), Some(exchanged)].into_iter().flatten()
    }

    /// The number of solutions of `length` moves, provided that none is shorter.
    fn solutions(self, length: usize) -> u64 {
        let mut tasks = Vec::new();
        for head in 0..if self.has_r { self.n } else { length + 1 } as u8 {
            let choices =
                Vec::from_iter((0..self.n).map(|place| self.choices(place, head, length)));
            self.list_tasks(Task { head, ..Task::default() }, &choices, length, &mut tasks);
        }
        let mut layer: FxHashMap<Task, u64> = tasks.into_iter().map(|task| (task, 1)).collect();
        for moves_left in (0..length).rev() {
            let may_finish = |task: &Task| {
                self.least_moves(task.head, task.inversions.into()) <= moves_left
                    && (0..self.n).all(|place| self.has_time(place, task.items[place], task.head))
            };
            for (task, paths) in std::mem::take(&mut layer) {
                for next in self.successors(task).filter(may_finish) {
                    *layer.entry(next).or_default() += paths;
                }
            }
        }
        layer.get(&Task::default()).copied().unwrap_or(0)
    }

    /// The length of the shortest solutions, and their number.
    fn shortest(self) -> (usize, u64) {
        let mut counts = (0..).map(|length| (length, self.solutions(length)));
        counts.find(|&(_, count)| count > 0).expect("the moves make every permutation")
    }
}

fn main() -> Result<(), &'static str> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let usage = "usage: ring_reversal lx|lrx N, with N from 2 to 15";
    let [family, n] = &arguments[..] else { return Err(usage) };
    let (Ok(n @ 2..=MAX_ITEMS), "lx" | "lrx") = (n.parse(), &**family) else { return Err(usage) };
    let (length, count) = Ring { n, has_r: family == "lrx" }.shortest();
    println!("{length} {count}");
    Ok(())
}

#[test]
fn the_first_terms_are_the_published_ones() {
    let terms = |has_r| (2..=9).map(|n| Ring { n, has_r }.shortest()).unzip();
    // OEIS A048200 and A061545, and then A186752 and A378834.
    assert_eq!(terms(false), (vec![1, 2, 4, 10, 15, 23, 32, 42], vec![2, 1, 1, 1, 2, 4, 16, 40]));
    assert_eq!(terms(true), (vec![1, 2, 4, 8, 13, 19, 26, 34], vec![3, 2, 2, 2, 6, 6, 32, 32]));
}
