// Package storedtest helps to test that a stored form loses no field.
package storedtest

import (
	"reflect"
	"strconv"
	"time"
)

// Full returns a T in which each exported field, at any depth, has a value of its
// own. Lists have three items, of which the last repeats the first, and maps have one.
func Full[T any]() (full T) {
	fill(reflect.ValueOf(&full).Elem(), new(0))
	return full
}

func fill(v reflect.Value, n *int) {
	*n++
	switch kind := v.Kind(); {
	case v.Type() == reflect.TypeFor[time.Time]():
		v.Set(reflect.ValueOf(time.Date(2026, 3, 2, 12, 0, 0, *n*1e6, time.UTC)))
	case kind == reflect.Struct:
		for field, value := range v.Fields() {
			if field.IsExported() {
				fill(value, n)
			}
		}
	case kind == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem(), n)
	case kind == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 3, 3))
		fill(v.Index(0), n)
		fill(v.Index(1), n)
		v.Index(2).Set(v.Index(0))
	case kind == reflect.Array:
		for i := range v.Len() {
			fill(v.Index(i), n)
		}
	case kind == reflect.Map:
		key, value := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
		fill(key, n)
		fill(value, n)
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(key, value)
	case kind == reflect.String:
		v.SetString("text " + strconv.Itoa(*n))
	case kind == reflect.Bool:
		v.SetBool(true)
	case v.CanInt():
		v.SetInt(int64(*n))
	case v.CanUint():
		v.SetUint(uint64(*n%255 + 1))
	case v.CanFloat():
		v.SetFloat(float64(*n) / 7)
	default:
		panic("storedtest: cannot fill a " + v.Type().String())
	}
}
