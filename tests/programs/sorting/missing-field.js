async () => {
  const staff = [
    { id: 1, pay: 70 },
    { id: 2 },
    { id: 3, pay: 50 },
    { id: 4, pay: 90 },
    { id: 5 },
    { id: 6, pay: 10 },
    { id: 7, pay: 60 },
    { id: 8, pay: 20 },
  ];
  return staff.sort((a, b) => a.pay - b.pay).map((s) => s.id);
};
