grand_total: total factura, total de la factura, importe total, total con, total iva incluido, monto total, total general, valor total, total compra
due: total a pagar, a pagar, importe a pagar, saldo pendiente, pendiente
net: base imponible, total base imponible, importe neto, total neto, neto, total sin, base imp, suma
tax: iva, cuota iva, cuota, importe iva, impuesto, impuestos, total impuestos, igic, igv
cash: efectivo, entregado, entrega efectivo, recibido
payment: tarjeta, pagado, anticipo, pago, transferencia
change: cambio, devolución, vuelto, su cambio
rounding: redondeo
tip: propina
charge: envío, gastos de envío, portes, recargo
discount: descuento, dto, retención, irpf, retención irpf
other_amount: total artículos, precio unitario, ahorro
including: incluido, incluidos, con
excluding: sin
party_name: nombre, razón social
number: factura n, factura no, factura num, n factura, no factura, n de factura, no de factura, número de factura, número factura, num factura, factura número, folio, factura simplificada
weak_number: número, núm
other_number: n cliente, número de cliente, n pedido, número de pedido, pedido, albarán, número de cuenta
date: fecha de factura, fecha factura, fecha de la factura, fecha de emisión, fecha emisión, fecha de expedición
weak_date: fecha
due_date: vencimiento, fecha de vencimiento, fecha vencimiento, vence, fecha límite de pago
other_date: fecha de entrega, fecha de pedido, fecha de operación, periodo
days: días
your: su
seller: vendedor, proveedor, emisor, vendido por
buyer: cliente, comprador, facturar a, facturado a, receptor, datos del cliente, dirección de facturación
recipient: enviar a, dirección de envío
tax_id: nif, cif, nif iva, rfc, cuit, ruc, nit
invoice: factura
credit_note: factura rectificativa, nota de crédito, abono
receipt: gracias por su visita, gracias por su compra, cajero, caja, le atendió, mesa
description_column: descripción, concepto, producto, artículo, detalle
quantity_column: cantidad, cant, unidades, uds
price_column: precio, precio unitario, p unit, precio unidad, pvp
amount_column: importe, monto
carried: suma y sigue
legal_form: s l, s l u, s a u, sa de cv, s c
no_name: bienvenido, teléfono, página, gracias, banco
street: calle, avenida, avda, plaza, paseo
form_label: nombre, apellidos, dirección, domicilio, ciudad, teléfono, fecha, fecha de nacimiento, firma, empresa, asunto, dni
months: enero ene, febrero feb, marzo mar, abril abr, mayo may, junio jun, julio jul, agosto ago, septiembre setiembre sep, octubre oct, noviembre nov, diciembre dic
