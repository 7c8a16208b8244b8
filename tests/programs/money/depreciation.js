async () => {
  let book = 48000;
  return Array.from({ length: 8 }, (_, y) => {
    const charge = (book * 2) / 7;
    book -= charge;
    return { year: y + 1, charge: +charge.toFixed(2), book };
  });
};
