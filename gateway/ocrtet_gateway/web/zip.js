// A ZIP archive without compression, for which browsers have no writer of their own.

import { Problem } from "./api.js";

const VERSION = 20;
const UTF8_NAMES = 0x800;
const CRC_TABLE = Uint32Array.from({ length: 256 }, (_, value) => {
  for (let bit = 0; bit < 8; bit += 1) value = (value >>> 1) ^ (value & 1 ? 0xedb88320 : 0);
  return value;
});

// `files` are File objects. Those with the same name are numbered, so that none overwrites another.
export async function zipped(files) {
  const [entries, directory, names, now] = [[], [], new Set(), new Date()];
  const time = (now.getHours() << 11) | (now.getMinutes() << 5) | (now.getSeconds() >> 1);
  const date = ((now.getFullYear() - 1980) << 9) | ((now.getMonth() + 1) << 5) | now.getDate();
  let offset = 0;
  for (const file of files) {
    const name = new TextEncoder().encode(unusedName(file.name, names));
    const crc = crc32(new Uint8Array(await file.arrayBuffer()));
    const header = [u16(VERSION, UTF8_NAMES, 0, time, date), u32(crc, file.size, file.size), u16(name.length, 0)];
    entries.push(new Blob([u32(0x04034b50), ...header, name, file]));
    directory.push(u32(0x02014b50), u16(VERSION), ...header, u16(0, 0, 0), u32(0, offset), name);
    offset += entries.at(-1).size;
  }
  if (offset >= 2 ** 32 || files.length >= 2 ** 16) throw new Problem("The results are too large for one ZIP. Download them one by one.");
  const listing = new Blob(directory);
  const end = [u32(0x06054b50), u16(0, 0, files.length, files.length), u32(listing.size, offset), u16(0)];
  return new Blob([...entries, listing, ...end], { type: "application/zip" });
}

// Windows allows fewer characters in a name, and like macOS it ignores case.
function unusedName(wanted, taken) {
  const plain = wanted.normalize().replace(/[\0-\x1f\\/:*?"<>|]/g, "_");
  let name = plain;
  for (let count = 2; taken.has(name.toLowerCase()); count += 1) name = plain.replace(/(\.ocr)?\.\w+$/, ` (${count})$&`);
  taken.add(name.toLowerCase());
  return name;
}

function crc32(bytes) {
  let crc = -1;
  for (let index = 0; index < bytes.length; index += 1) crc = (crc >>> 8) ^ CRC_TABLE[(crc ^ bytes[index]) & 255];
  return ~crc;
}

const u16 = (...numbers) => Uint8Array.from(numbers.flatMap((number) => [number, number >>> 8]));
const u32 = (...numbers) => u16(...numbers.flatMap((number) => [number, number >>> 16]));
