async () => {
  const keys = Array.from({ length: 50 }, () => crypto.randomUUID());
  return [
    new Set(keys).size,
    keys.every((k) => /^[\da-f]{8}-[\da-f]{4}-4[\da-f]{3}-[89ab][\da-f]{3}-[\da-f]{12}$/.test(k)),
  ];
};
