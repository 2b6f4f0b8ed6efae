//! Finds the rules that apply to a key without unpacking it. For each value of some bits of a key, a
//! table gives the set of the rules that those bits allow, and the rules that apply are in all such sets.
//! A rule that sets constants is then `key & keep | set`.

use strata_core::bits::ones;
use strata_core::machine::cpu::Isa;
use strata_core::space::Key;

use super::layout::{Field, Layout};
use crate::model::{Fact, Rule, Source, Variable};

/// A set has this many words, which is one vector.
const SET_WORDS: usize = 4;
const BLOCK_RULES: usize = 64 * SET_WORDS;

/// The bits that index one table, unless a single variable has more.
const INDEX_BITS: u32 = 8;

type RuleSet = [u64; SET_WORDS];

/// Some adjacent variables, and their bits.
struct Group {
    variables: Vec<Variable>,
    field: Field,
}

/// Puts the variables that the `rules` test into as few groups as possible.
fn groups(rules: &[&Rule], layout: &Layout) -> Vec<Group> {
    let mut tested =
        Vec::from_iter(rules.iter().flat_map(|rule| &rule.condition.facts).map(|fact| fact.0));
    tested.retain(|&variable| layout.field(variable).bits > 0);
    tested.sort_by_key(|&variable| layout.field(variable).offset);
    tested.dedup();
    let mut groups: Vec<Group> = Vec::new();
    for variable in tested {
        let field = layout.field(variable);
        match groups.last_mut() {
            Some(last) if field.offset + field.bits - last.field.offset <= INDEX_BITS => {
                last.field.bits = field.offset + field.bits - last.field.offset;
                last.variables.push(variable);
            }
            _ => groups.push(Group { variables: vec![variable], field }),
        }
    }
    groups
}

/// Whether a rule only tests and sets constants.
fn is_simple(rule: &Rule) -> bool {
    let is_constant = |source| matches!(source, Source::Constant(_));
    rule.condition.equal.is_empty()
        && rule.effects.iter().all(|effect| effect.when.is_empty() && is_constant(effect.source))
}

/// The rules in blocks that are all simple, or all not.
fn blocks<'a>(rules: &[&'a Rule]) -> Vec<Vec<&'a Rule>> {
    let (simple, others): (Vec<&Rule>, Vec<&Rule>) = rules.iter().partition(|rule| is_simple(rule));
    simple.chunks(BLOCK_RULES).chain(others.chunks(BLOCK_RULES)).map(Vec::from).collect()
}

/// The memory that the tables for some `rules` take.
pub fn table_bytes(rules: &[&Rule], layout: &Layout) -> usize {
    let groups = blocks(rules).into_iter().flat_map(|block| groups(&block, layout));
    groups.map(|group| size_of::<RuleSet>() << group.field.bits).sum()
}

/// The keys that match `value` where `mask` has bits.
#[derive(Clone, Copy)]
pub struct Pattern<K> {
    mask: K,
    value: K,
}

impl<K: Key> Pattern<K> {
    /// Of two facts of one variable, the later counts. `None` if a value is never reached.
    pub fn new(facts: impl IntoIterator<Item = Fact>, layout: &Layout) -> Option<Self> {
        let (mut mask, mut value) = (K::zeroed(), K::zeroed());
        for (variable, wanted) in facts {
            let field = layout.field(variable);
            let own = K::placed(field.mask(), field.offset);
            mask = mask | own;
            value =
                value & !own | K::placed(layout.alphabets.code(variable, wanted)?, field.offset);
        }
        Some(Self { mask, value })
    }

    #[inline(always)]
    pub fn matches(self, key: K) -> bool {
        key & self.mask == self.value
    }

    #[inline(always)]
    fn impose(self, key: K) -> K {
        key & !self.mask | self.value
    }
}

/// What a rule does beyond testing constants.
struct Program<K> {
    equal: Vec<[Field; 2]>,
    /// Each effect that sets constants, after its condition. The first also clears where copies go.
    sets: Vec<[Pattern<K>; 2]>,
    /// Some bits, and the offset that they are copied to.
    copies: Vec<(Field, u32)>,
}

impl<K: Key> Program<K> {
    fn new(rule: &Rule, layout: &Layout) -> Self {
        let always = Pattern { mask: K::zeroed(), value: K::zeroed() };
        let pairs = rule.condition.equal.iter().flat_map(|group| group.windows(2));
        let equal =
            pairs.map(|pair| [pair[0], pair[1]].map(|variable| layout.field(variable))).collect();
        let (mut sets, mut copies) = (vec![[always; 2]], Vec::<(Field, u32)>::new());
        for effect in &rule.effects {
            let target = layout.field(effect.variable);
            match effect.source {
                Source::Constant(value) => {
                    let set = Pattern::new([(effect.variable, value)], layout)
                        .expect("a value of the alphabet");
                    let when = Pattern::<K>::new(effect.when.iter().copied(), layout);
                    let is_met = |when: &Pattern<K>| {
                        effect.when.iter().all(|&fact| {
                            Pattern::new([fact], layout).is_some_and(|one| one.matches(when.value))
                        })
                    };
                    match (when.filter(is_met), sets.last_mut()) {
                        (None, _) => {}
                        (Some(when), Some([last, sum]))
                            if (when.mask, when.value) == (last.mask, last.value) =>
                        {
                            *sum =
                                Pattern { mask: sum.mask | set.mask, value: set.impose(sum.value) };
                        }
                        (Some(when), _) => sets.push([when, set]),
                    }
                }
                Source::Copy(from) => {
                    sets[0][1].mask = sets[0][1].mask | K::placed(target.mask(), target.offset);
                    copies.push((layout.field(from), target.offset));
                }
            }
        }
        copies.sort_by_key(|&(_, to)| to);
        copies.dedup_by(|(next, next_to), (from, to)| {
            let is_adjacent = (next.offset, *next_to) == (from.offset + from.bits, *to + from.bits);
            let joins = is_adjacent && from.bits + next.bits < 64;
            from.bits += if joins { next.bits } else { 0 };
            joins
        });
        Self { equal, sets, copies }
    }

    #[inline(always)]
    fn run(&self, key: K) -> Option<K> {
        let get = |field: Field| key.bits_from(field.offset) & field.mask();
        self.equal.iter().all(|&[first, second]| get(first) == get(second)).then_some(())?;
        let mut image = key;
        for [when, set] in &self.sets {
            image = std::hint::select_unpredictable(when.matches(key), set.impose(image), image);
        }
        Some(self.copies.iter().fold(image, |image, &(from, to)| image | K::placed(get(from), to)))
    }
}

enum Effects<K> {
    /// For each word of a set, what its rules set. The last entry stands for no rule.
    Simple(Vec<[Pattern<K>; 65]>),
    Programs(Vec<Program<K>>),
}

struct Block<K> {
    all: RuleSet,
    tables: Vec<(Field, Vec<RuleSet>)>,
    effects: Effects<K>,
}

impl<K: Key> Block<K> {
    fn new(rules: &[&Rule], layout: &Layout) -> Self {
        let mut all = [0; SET_WORDS];
        (0..rules.len()).for_each(|at| all[at / 64] |= 1 << (at % 64));
        let allowed_by = |variable: Variable| {
            let (mut indifferent, mut by_code) =
                (all, vec![[0; SET_WORDS]; 1 << layout.field(variable).bits]);
            for (at, rule) in rules.iter().enumerate() {
                if let Some(value) = rule.condition.value_of(variable) {
                    let code =
                        layout.alphabets.code(variable, value).expect("a value of the alphabet");
                    by_code[code as usize][at / 64] |= 1 << (at % 64);
                    indifferent[at / 64] ^= 1 << (at % 64);
                }
            }
            by_code
                .into_iter()
                .map(move |set| std::array::from_fn(|word| set[word] | indifferent[word]))
        };
        let table = |Group { variables, field }: Group| {
            let mut table = vec![all; 1 << field.bits];
            for variable in variables {
                let (own, allowed) = (layout.field(variable), Vec::from_iter(allowed_by(variable)));
                for (index, set) in table.iter_mut().enumerate() {
                    *set = intersection(
                        *set,
                        allowed[index >> (own.offset - field.offset) & own.mask() as usize],
                    );
                }
            }
            (field, table)
        };
        let programs = Vec::from_iter(rules.iter().map(|rule| Program::new(rule, layout)));
        let sets = |word: &[Program<K>]| {
            std::array::from_fn(|at| word.get(at).unwrap_or(&word[0]).sets[0][1])
        };
        let effects = match is_simple(rules[0]) {
            true => Effects::Simple(programs.chunks(64).map(sets).collect()),
            false => Effects::Programs(programs),
        };
        Self { all, tables: groups(rules, layout).into_iter().map(table).collect(), effects }
    }
}

#[inline(always)]
fn intersection(first: RuleSet, second: RuleSet) -> RuleSet {
    std::array::from_fn(|word| first[word] & second[word])
}

pub struct BitSets<K> {
    blocks: Vec<Block<K>>,
}

impl<K: Key> BitSets<K> {
    /// So many results are computed at a time, whether or not so many rules apply. That is quicker than a
    /// branch on their number.
    const AT_ONCE: usize = if size_of::<K>() <= 16 { 4 } else { 1 };

    /// The `rules` must test no derived variable, and name only values of the alphabets in their conditions
    /// and effects.
    pub fn new(rules: &[&Rule], layout: &Layout) -> Self {
        Self { blocks: blocks(rules).iter().map(|block| Block::new(block, layout)).collect() }
    }

    pub fn expand(&self, keys: &[K], out: &mut Vec<K>) {
        let mut end = out.len();
        Isa::best().run(
            #[inline(always)]
            || {
                for block in &self.blocks {
                    for &key in keys {
                        let allowed = block.tables.iter().map(|(field, table)| {
                            table[(key.bits_from(field.offset) & field.mask()) as usize]
                        });
                        let applying = allowed.fold(block.all, intersection);
                        if out.len() < end + BLOCK_RULES + Self::AT_ONCE {
                            out.resize(end + BLOCK_RULES + Self::AT_ONCE + keys.len(), K::zeroed());
                        }
                        end += Self::apply(&block.effects, applying, key, &mut out[end..]);
                    }
                }
            },
        );
        out.truncate(end);
    }

    /// Writes the results of the `applying` rules to the front of `out`, and returns their number.
    #[inline(always)]
    fn apply(effects: &Effects<K>, applying: RuleSet, key: K, out: &mut [K]) -> usize {
        let mut end = 0;
        match effects {
            Effects::Simple(words) => {
                for (sets, mut rules) in words.iter().zip(applying) {
                    let mut at = end;
                    end += rules.count_ones() as usize;
                    while Self::AT_ONCE > 1 || at < end {
                        for result in &mut out[at..at + Self::AT_ONCE] {
                            *result = sets[rules.trailing_zeros() as usize].impose(key);
                            rules &= rules.wrapping_sub(1);
                        }
                        at += Self::AT_ONCE;
                        if at >= end {
                            break;
                        }
                    }
                }
            }
            Effects::Programs(programs) => {
                for (programs, rules) in programs.chunks(64).zip(applying) {
                    for result in ones(rules).filter_map(|at| programs[at as usize].run(key)) {
                        (out[end], end) = (result, end + 1);
                    }
                }
            }
        }
        end
    }
}
