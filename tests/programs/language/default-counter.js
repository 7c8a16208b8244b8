async () => {
  const counts = new Proxy({}, { get: (t, k) => Reflect.get(t, k) ?? 0 });
  for (const s of ["open", "done", "open"]) counts[s]++;
  return Object.entries(counts);
};
