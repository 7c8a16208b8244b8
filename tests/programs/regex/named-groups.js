async () => {
  return [..."INV-2024-001, CRN-2023-17".matchAll(/(?<kind>[A-Z]{3})-(?<year>\d{4})-(?<n>\d+)/g)].map((m) => ({
    ...m.groups,
    at: m.index,
  }));
};
