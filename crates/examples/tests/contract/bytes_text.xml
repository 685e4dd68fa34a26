<?xml version="1.0"?>
<!-- Gives the texts that start and end at these places in the bytes. -->
<net name="bytes_text" version="11">
  <layers>
    <layer id="0" name="starts" type="Parameter" version="opset1">
      <data shape="?" element_type="i32"/>
      <output><port id="0" precision="I32" names="starts"><dim>-1</dim></port></output>
    </layer>
    <layer id="1" name="ends" type="Parameter" version="opset1">
      <data shape="?" element_type="i32"/>
      <output><port id="0" precision="I32" names="ends"><dim>-1</dim></port></output>
    </layer>
    <layer id="2" name="bytes" type="Parameter" version="opset1">
      <data shape="?" element_type="u8"/>
      <output><port id="0" precision="U8" names="bytes"><dim>-1</dim></port></output>
    </layer>
    <layer id="3" name="pack" type="StringTensorPack" version="opset15">
      <input>
        <port id="0" precision="I32"><dim>-1</dim></port>
        <port id="1" precision="I32"><dim>-1</dim></port>
        <port id="2" precision="U8"><dim>-1</dim></port>
      </input>
      <output><port id="3" precision="STRING" names="texts"><dim>-1</dim></port></output>
    </layer>
    <layer id="4" name="texts" type="Result" version="opset1">
      <input><port id="0" precision="STRING"><dim>-1</dim></port></input>
    </layer>
  </layers>
  <edges>
    <edge from-layer="0" from-port="0" to-layer="3" to-port="0"/>
    <edge from-layer="1" from-port="0" to-layer="3" to-port="1"/>
    <edge from-layer="2" from-port="0" to-layer="3" to-port="2"/>
    <edge from-layer="3" from-port="3" to-layer="4" to-port="0"/>
  </edges>
</net>
