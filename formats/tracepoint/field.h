/* A tracepoint field: its type, its location in a record, and accessors for its value. */
#pragma once

#include "base/cursor.h"

enum field_type {
	FIELD_INTEGER,
	FIELD_TEXT,
	FIELD_ARRAY, /* of integers, or of untyped bytes */
	FIELD_TEXTS, /* a probe's string[N]: that many __data_loc words */
};

enum field_storage {
	STORAGE_FIXED,
	STORAGE_DATA_LOC, /* a word that holds a length and an offset from the record's start */
	STORAGE_REL_LOC,  /* as STORAGE_DATA_LOC, but relative to the word's end */
	STORAGE_TAIL,	  /* from its offset to the record's end */
};

struct field {
	char *name;
	enum field_type type;
	enum field_storage storage;
	uint32_t offset;
	uint32_t size;
	uint8_t element_size; /* 1, 2, 4 or 8 */
	bool is_signed;
	bool is_common;		/* part of the header that all events share */
	bool is_address;	/* a pointer, or printed as one */
	bool is_symbol;		/* printed as a kernel symbol */
	bool is_string_pointer; /* may point to a constant string that the recording lists */
	bool is_blob;		/* a FIELD_ARRAY of bytes that is stored as a BLOB, not as JSON */
	bool is_fetched_string; /* a probe copied it from memory, which may have faulted */
};

/* Returns the bytes of `field`, with NULL data if they are outside `record`. */
static inline struct bytes field_get_bytes(const struct field *field, struct bytes record,
					   bool big_endian)
{
	uint64_t start = field->offset, size = field->size;

	if (start + size > record.size)
		return (struct bytes){ 0 };
	if (field->storage == STORAGE_TAIL) {
		size = record.size - start;
	} else if (field->storage != STORAGE_FIXED) {
		const uint64_t word = load_uint(record.data + start, size, big_endian);

		start = (word & 0xffff) + (field->storage == STORAGE_REL_LOC ? start + size : 0);
		/* Early kernels had a 16-bit __data_loc with an offset and no length. */
		size = size == 2 && start < record.size ? record.size - start : word >> 16;
		if (start + size > record.size)
			return (struct bytes){ 0 };
	}
	return (struct bytes){ record.data + start, size };
}

/* Loads one element of `field` from `data`, sign-extended if the field is signed. */
static inline int64_t field_get_element(const struct field *field, const uint8_t *data,
					bool big_endian)
{
	const uint64_t value = load_uint(data, field->element_size, big_endian);

	return field->is_signed ? sign_extend(value, field->element_size) : (int64_t)value;
}

/* An integer field's value; `fallback` if the field is NULL or the record does not hold it. */
static inline int64_t field_get_integer(const struct field *field, struct bytes record,
					bool big_endian, int64_t fallback)
{
	if (!field || (size_t)field->offset + field->size > record.size)
		return fallback;
	return field_get_element(field, record.data + field->offset, big_endian);
}

/* A text field's bytes before the first NUL. */
static inline struct bytes field_get_text(const struct field *field, struct bytes record,
					  bool big_endian)
{
	struct bytes text = field_get_bytes(field, record, big_endian);

	if (text.data)
		text.size = strnlen((const char *)text.data, text.size);
	return text;
}
