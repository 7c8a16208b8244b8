async () => {
  return [255, 123456789, 0.1, 1234.56, 0.7362819].map((id) => [id.toString(36), id.toString(16), id.toString(2)]);
};
