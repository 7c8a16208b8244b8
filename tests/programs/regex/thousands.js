async () => {
  return [1234567.891, -1000, 12].map((n) => n.toFixed(2).replace(/\B(?=(\d{3})+(?!\d))/g, ","));
};
