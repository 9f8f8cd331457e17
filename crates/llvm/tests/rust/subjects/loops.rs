pub fn counted(n: u64, x: u64) -> u64 {
    let mut sum = 0u64;
    for i in 0..n {
        for j in (0..i).rev() {
            sum = sum.wrapping_add(j ^ x);
        }
    }
    sum
}

pub fn zipped(n: u64, x: u64) -> u64 {
    let a = [x as f64; 80];
    a[..n as usize].iter().zip(&a).map(|(p, q)| p * q).sum::<f64>() as u64
}

pub fn windowed(n: u64, x: u64) -> u64 {
    let a = [x; 80];
    let mut sum = 0;
    for (i, pair) in a[..n as usize].windows(2).enumerate() {
        sum += pair[1] - pair[0] + i as u64;
    }
    sum
}

pub fn chained(n: u64, x: u64) -> u64 {
    (0..n).map(|i| i * x).filter(|i| i % 3 == 0).fold(0, u64::max)
}
