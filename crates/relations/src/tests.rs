mod executions;
mod proofs;
mod stores;

type Random = rand_xoshiro::Xoshiro256PlusPlus;

fn pick<T: Copy>(random: &mut Random, choices: &[T]) -> T {
    choices[rand::Rng::random_range(random, 0..choices.len())]
}
