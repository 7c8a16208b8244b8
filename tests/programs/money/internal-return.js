async () => {
  const flows = [-50000, 12000, 15000, 18000, 21000];
  const npv = (r) => flows.reduce((s, f, t) => s + f / (1 + r) ** t, 0);
  let low = 0,
    high = 1;
  while (high - low > 1e-9) {
    const mid = (low + high) / 2;
    if (npv(mid) > 0) low = mid;
    else high = mid;
  }
  return { irr: low, npv: npv(0.08).toFixed(2) };
};
