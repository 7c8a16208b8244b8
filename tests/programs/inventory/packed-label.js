async () => {
  const view = new DataView(new ArrayBuffer(14));
  view.setUint16(0, 70000);
  view.setFloat32(2, 12.3, true);
  view.setBigUint64(6, 4006381333931n);
  return [view.getUint16(0), view.getFloat32(2, true), [...new Uint8Array(view.buffer)]];
};
