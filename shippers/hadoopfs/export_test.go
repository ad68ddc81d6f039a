//go:build real

package hadoopfs

const ListPage = listPage

var Connect = connect
