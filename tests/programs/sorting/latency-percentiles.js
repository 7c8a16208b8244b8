async () => {
  const ms = Float64Array.from([120, 8.5, 3000, 45, 45, 610, 99]).sort();
  return [0.5, 0.9, 0.99].map((p) => {
    const i = p * (ms.length - 1);
    return ms[Math.floor(i)] + (i % 1) * (ms[Math.ceil(i)] - ms[Math.floor(i)]);
  });
};
