async () => {
  return [String(new URLSearchParams({ q: "R&D lead ~*'é", ids: [1, 2], page: 2, after: undefined, on: true }))];
};
