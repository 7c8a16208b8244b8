async () => {
  const pay = [52000, 61000, 58500, 120000, 47250];
  const mean = pay.reduce((a, b) => a + b) / pay.length;
  const sd = Math.sqrt(pay.reduce((s, p) => s + (p - mean) ** 2, 0) / 4);
  return { sd, z: pay.map((p) => (p - mean) / sd) };
};
