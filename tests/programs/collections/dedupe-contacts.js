async () => {
  const rows = [
    ["a@example.com", 1],
    ["b@example.com", 2],
    ["A@example.com", 3],
  ];
  return [...new Map(rows.map(([mail, id]) => [mail.toLowerCase(), id]))];
};
